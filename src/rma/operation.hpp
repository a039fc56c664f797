// A put, get or atomic as a value, so that it can be examined, counted or kept for later.
#pragma once

#include "base/error.hpp"
#include "rma/channel.hpp"

namespace weft::rma {

enum class Path { shared_memory, batch, native };

struct Operation {
  enum class Kind { put, get, atomic };

  static Operation put(Routine routine, void *dest, const void *source, std::size_t bytes, int pe,
                       Completion completion = Completion::blocking) {
    return {Kind::put, routine, dest, source, {bytes, 1, 0, 0}, pe, completion};
  }
  static Operation get(Routine routine, void *dest, const void *source, std::size_t bytes, int pe,
                       Completion completion = Completion::blocking) {
    return {Kind::get, routine, dest, source, {bytes, 1, 0, 0}, pe, completion};
  }
  static Operation atomic(Routine routine, const void *word, Atomic update, void *fetched, int pe,
                          Completion completion = Completion::blocking) {
    return {Kind::atomic, routine,    fetched, nullptr, {update.width, 1, 0, 0},
            pe,           completion, word,    update};
  }

  Operation with_signal(const std::uint64_t *signal, Atomic signal_update) const {
    return {kind, routine, dest, source, strides, pe, completion, signal, signal_update};
  }

  // For a routine that takes or returns the value itself, and so has no buffer of the program's.
  Operation by_value() const {
    Operation op = *this;
    op.is_by_value = true;
    return op;
  }

  bool has_word() const { return update.width > 0; }
  std::size_t bytes() const { return strides.total(); }
  bool is_strided() const { return strides.count != 1; }
  bool reads() const { return kind == Kind::get || (kind == Kind::atomic && dest); }
  bool writes() const { return kind == Kind::put || (has_word() && update.op != AtomicOp::fetch); }
  const char *word_name() const {
    return kind == Kind::put ? "sig_addr" : update.op == AtomicOp::fetch ? "source" : "dest";
  }

  Kind kind;
  Routine routine;
  void *dest; // For an atomic, where the fetched value goes, if anywhere.
  const void *source;
  Strides strides;
  int pe;
  Completion completion = Completion::blocking;
  const void *word = nullptr; // An atomic's target, or a put's signal.
  Atomic update{};

  // For a contiguous put or get. A notice to a neighbour is the caller's to send, afterwards.
  Tracker *tracker = nullptr;
  std::optional<std::uint64_t> notice = {};
  bool is_by_value = false;
};

} // namespace weft::rma
