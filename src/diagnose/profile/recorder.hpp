// What one thread has recorded. Its size depends on the program's call sites, and is bounded
// however long the program runs.
#pragma once

#include "base/biased_lock.hpp"
#include "diagnose/profile/tallies.hpp"
#include "rma/operation.hpp"

#include <deque>

namespace weft::diagnose {

// Only copy_to() is for other threads.
class Recorder {
public:
  // `room` counts the slices that all of the PE's threads may still keep, and goes below zero by
  // the calls that were left out. It is null if there is to be no timeline. The intervals begin at
  // `start`.
  Recorder(int pes, std::atomic<std::int64_t> *room, Clock::time_point start)
      : pes_per_cell_(pes_per_cell(pes)), most_intervals_(most_intervals(pes)),
        start_(start.time_since_epoch().count()), traffic_(pes), room_(room) {}

  void add_operation(std::size_t bytes, WorldPe target, rma::Path path);
  // For a call that may never return. `call` must lie in the frame of the routine that was called.
  void begin_call(const Call &call);
  void add_call(const Call &call, Clock::rep ended);
  void add_handler(Site registered, std::size_t bytes, Clock::duration time);

  // The slices start from `origin`. A call that has only begun counts up to now.
  void copy_to(PeTally &tally, std::vector<Slice> &slices, std::uint32_t thread,
               Clock::time_point origin);

private:
  struct SiteTally {
    Call first;
    Site caller; // Of the function that made the call, if that is known.
    std::uint64_t calls = 0;
    std::uint64_t bytes = 0;
    std::uint64_t round_trips = 0;
    Clock::duration time = {};
  };

  Site caller_of(const Call &call);
  std::uint32_t index_of(const Call &call, Site caller);
  void add_slice(Slice slice);
  void add_time(Intervals &intervals, Activity activity, Clock::rep began, Clock::rep ended) const;

  const int pes_per_cell_;
  const std::size_t most_intervals_;
  const Clock::rep start_;
  // By a site and the depth of the stack there.
  std::map<std::pair<Site, const void *>, const void *const *> return_addresses_;

  BiasedLock lock_;
  Traffic traffic_;
  Intervals intervals_;
  std::vector<SiteTally> sites_;
  std::map<std::tuple<Site, Routine, Site>, std::uint32_t> indices_;
  std::optional<std::pair<std::uint32_t, Clock::rep>> begun_; // Its index, and when.
  std::atomic<std::int64_t> *room_;
  std::deque<Slice> slices_;
};

} // namespace weft::diagnose
