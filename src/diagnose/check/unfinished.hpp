// One context's non-blocking operations, from their calls to the quiet that completes them.
#pragma once

#include "diagnose/check/pe_filter.hpp"
#include "diagnose/race/access.hpp"
#include "rma/context.hpp"

#include <deque>

namespace weft::diagnose {

class Unfinished {
public:
  void add_source(const rma::Operation &put, Site site, const race::Stamp &stamp);
  void add_get(rma::Context &context, const rma::Operation &get);
  void add_result(const rma::Operation &atomic, std::uint64_t fetched);

  // Fails if the source of a put has changed, unless the program had proof of its delivery.
  // `routine` is the one that completes it.
  void check_sources(Routine routine, const PeFilter &is_covered);

  // Starts the gets, for the context's own quiet to complete, and stores what atomics fetched.
  void finish_reads(rma::Context &context, const PeFilter &is_covered);

private:
  // Of each kind. It bounds memory: beyond it, the oldest is finished early.
  static constexpr std::size_t most = 1 << 18;

  struct Source {
    Routine routine;
    Site site;
    int pe;
    Bytes bytes;
    std::size_t hash;
    bool has_signal;
    race::Stamp stamp;

    void check(Routine completer) const;
  };
  struct Result {
    void *dest;
    int pe;
    std::size_t size;
    std::uint64_t fetched;

    void store() const { std::memcpy(dest, &fetched, size); }
  };

  std::deque<Source> sources_;
  std::deque<rma::Operation> gets_;
  std::deque<Result> results_;
};

} // namespace weft::diagnose
