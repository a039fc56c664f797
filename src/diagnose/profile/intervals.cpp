#include "diagnose/profile/intervals.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace weft::diagnose {

void Intervals::add(std::int64_t began, std::int64_t ended, bool waits_for_pes, std::size_t most) {
  while (std::cmp_greater_equal(ended >> log2_length, most))
    lengthen_to(log2_length + 1);
  for (began = std::max<std::int64_t>(began, 0); began < ended;) {
    const std::int64_t index = began >> log2_length;
    const std::int64_t length = std::min(ended, (index + 1) << log2_length) - began;
    if (index >= std::ssize(in_library)) {
      in_library.resize(index + 1);
      waiting.resize(index + 1);
    }
    in_library[index] += length;
    waiting[index] += waits_for_pes ? length : 0;
    began += length;
  }
}

void Intervals::lengthen_to(int longer) {
  for (; log2_length < longer; ++log2_length)
    for (std::vector<std::int64_t> *times : {&in_library, &waiting}) {
      std::vector<std::int64_t> merged((times->size() + 1) / 2);
      for (std::size_t index = 0; index < times->size(); ++index)
        merged[index / 2] += (*times)[index];
      *times = std::move(merged);
    }
}

Intervals &Intervals::operator+=(Intervals other) {
  lengthen_to(other.log2_length);
  other.lengthen_to(log2_length);
  in_library.resize(std::max(in_library.size(), other.in_library.size()));
  waiting.resize(in_library.size());
  for (std::size_t index = 0; index < other.in_library.size(); ++index) {
    in_library[index] += other.in_library[index];
    waiting[index] += other.waiting[index];
  }
  return *this;
}

std::size_t most_intervals(int pes) { return std::clamp((1 << 22) / pes, 64, 1 << 14); }

std::vector<double> waiting_for_late_pes(std::vector<IntervalsOfPe> pes) {
  int longest = 0;
  for (const IntervalsOfPe &pe : pes)
    longest = std::max(longest, pe.intervals.log2_length);
  std::size_t count = 0;
  for (IntervalsOfPe &pe : pes) {
    pe.intervals.lengthen_to(longest);
    count = std::max(count, pe.intervals.in_library.size());
  }

  // Of each interval, the least time that any PE's average thread has spent in the library.
  std::vector<std::int64_t> least(count, std::numeric_limits<std::int64_t>::max());
  for (auto &[intervals, threads] : pes) {
    intervals.in_library.resize(count);
    for (std::size_t index = 0; index < count; ++index)
      least[index] = std::min(least[index], intervals.in_library[index] / threads);
  }

  std::vector<double> seconds;
  seconds.reserve(pes.size());
  for (const auto &[intervals, threads] : pes) {
    std::int64_t late = 0;
    for (std::size_t index = 0; index < intervals.waiting.size(); ++index)
      late += std::min(intervals.in_library[index] / threads - least[index],
                       intervals.waiting[index] / threads);
    seconds.push_back(1e-9 * static_cast<double>(late * threads));
  }
  return seconds;
}

} // namespace weft::diagnose
