// Whether yielding the processor is a good way to wait.
//
// Among PEs that all wait, a yield comes back in microseconds, and is much cheaper than a sleep.
// Beside a busy program it gives away a whole time slice. So a yield that comes back late bans
// yields for a while, and for longer each time that one is late again soon.
#pragma once

#include "base/waiting.hpp"

#include <algorithm>
#include <thread>

namespace weft {

// Threads that race here only misjudge a little.
class Yields {
public:
  bool are_banned(Clock::time_point now) const { return now < banned_until_.load(relaxed); }

  // Timing one costs two readings of the clock, so few are timed while they are prompt.
  void yield(Clock::duration late_after) {
    const unsigned prompt = prompt_.load(relaxed);
    prompt_.store(prompt + 1, relaxed);
    if (prompt >= probation && prompt % 8 != 0)
      return std::this_thread::yield();
    const Clock::time_point before = Clock::now();
    std::this_thread::yield();
    if (const Clock::time_point after = Clock::now(); after - before > late_after)
      note_late(after);
  }

  void note_late(Clock::time_point now) {
    const bool is_relapse = prompt_.exchange(0, relaxed) < probation;
    const Clock::duration ban =
        is_relapse ? std::clamp(4 * ban_.load(relaxed), shortest_ban, longest_ban) : shortest_ban;
    ban_.store(ban, relaxed);
    banned_until_.store(now + ban, relaxed);
  }

private:
  static constexpr auto relaxed = std::memory_order_relaxed;
  static constexpr unsigned probation = 256; // Prompt yields.
  static constexpr Clock::duration shortest_ban = std::chrono::milliseconds(1);
  static constexpr Clock::duration longest_ban = std::chrono::milliseconds(256);

  std::atomic<unsigned> prompt_ = probation;
  std::atomic<Clock::duration> ban_{};
  std::atomic<Clock::time_point> banned_until_{};
};

} // namespace weft
