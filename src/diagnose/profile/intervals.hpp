// Tells waiting for a late PE from waiting for communication.
//
// The run is cut into equal intervals, each far longer than a message takes. If a PE has spent more
// of an interval in the library than some other PE has, the other one was computing meanwhile. So
// much of the first PE's waiting is put down to lateness. A slow network keeps all PEs in the
// library alike, and so shows none.
#pragma once

#include <cstdint>
#include <vector>

namespace weft::diagnose {

// The time that some threads have spent in the library. All times are in nanoseconds.
struct Intervals {
  // Counts a call, whose times are since the start. Intervals get longer rather than exceed `most`.
  void add(std::int64_t began, std::int64_t ended, bool waits_for_pes, std::size_t most);
  Intervals &operator+=(Intervals other);
  void lengthen_to(int longer);

  int log2_length = 20; // About a millisecond.
  std::vector<std::int64_t> in_library;
  std::vector<std::int64_t> waiting; // The part of that in calls which wait for other PEs.
};

// How many intervals each PE may keep, since PE 0 must hold them all at the end.
std::size_t most_intervals(int pes);

struct IntervalsOfPe {
  Intervals intervals;
  int threads;
};
// For each PE, the seconds that its threads have waited for late PEs.
std::vector<double> waiting_for_late_pes(std::vector<IntervalsOfPe> pes);

} // namespace weft::diagnose
