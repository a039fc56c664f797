// A put, get or atomic, as the race detector sees it.
#pragma once

#include "diagnose/race/detector.hpp"

namespace weft::diagnose::race {

class Transfer {
public:
  // Records the use of the caller's buffer. `step` is the call's, with its target and context.
  Transfer(Detector &detector, weft_context &context, const rma::Operation &op, Access step);
  Transfer(Detector &detector, weft_context &context, const rma::Operation &op);

  // The target hears of a write that is held back twice: at once, to check it, and when it lands,
  // since only from then on can a reader have seen it.
  enum class Stage { held, landing, whole };
  void announce(Stage stage) const;

  // After it has been performed. A fetching atomic learns from the writes that it has seen.
  void finish() const;

  // Of the caller's buffer.
  Stamp stamp() const {
    Stamp buffer = step_;
    buffer.kind.role = Role::buffer;
    return buffer;
  }

private:
  void add(Access access, const void *address, Extent shape);

  Detector &detector_;
  weft_context &context_;
  const Access step_;
  std::vector<Note> notes_; // A word's comes last.
  bool fetches_ = false;
};

} // namespace weft::diagnose::race
