#pragma once

#include <poll.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <span>

namespace weft::oshrun {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
inline constexpr Deadline never = Deadline::max();

inline Deadline deadline_after(std::optional<std::chrono::duration<double>> limit) {
  return limit ? Clock::now() + std::chrono::ceil<Clock::duration>(*limit) : never;
}

// Sleeps until a descriptor is ready or the deadline comes. It may return sooner.
inline void poll_until(std::span<pollfd> watched, Deadline deadline) {
  using namespace std::chrono;
  const auto left = ceil<milliseconds>(std::min<Clock::duration>(deadline - Clock::now(), 1h));
  poll(watched.data(), watched.size(), static_cast<int>(std::max(left, 0ms).count()));
}

} // namespace weft::oshrun
