// Makes every path as late as a network may be, so that a missing fence or quiet shows.
#pragma once

#include "diagnose/check/held_writes.hpp"
#include "diagnose/check/unfinished.hpp"
#include "progress/thread.hpp"

#include <mutex>

namespace weft::diagnose {

class LateNetwork {
public:
  // The thread delivers what is overdue.
  LateNetwork(std::uint64_t seed, progress::Thread &thread);

  // Takes the place of Context::perform(). The arguments have been checked. `transfer` is null
  // unless races are, too.
  void start(rma::Context &context, const rma::Operation &op, Site site,
             const std::shared_ptr<const race::Transfer> &transfer);

  // These two come before the context's own. No `pes` stands for all.
  void fence(rma::Context &context, WorldPe me);
  void quiet(rma::Context &context, Routine routine, std::span<const int> pes);

  // The program has a pointer into another PE, and a fence must order its stores too.
  void note_pointer();

  bool holds_writes();

  // For the end of the process. What is held is dropped.
  void stop();

private:
  bool deliver_overdue();

  progress::Thread &thread_;
  std::atomic<bool> has_pointers_ = false;
  std::timed_mutex lock_;
  HeldWrites writes_;
  std::unordered_map<rma::Context *, Unfinished> unfinished_;
  bool was_used_ = false;
  std::atomic<bool> is_stopped_ = false;
};

} // namespace weft::diagnose
