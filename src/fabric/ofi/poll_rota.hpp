// Decides whether a poll looks at the datagram endpoint, at the reliable one, or at both.
//
// Each look is a system call, which delays what comes on the other endpoint. So while all the
// traffic is on one endpoint, the other gets only a glance every few microseconds.
#pragma once

#include "base/waiting.hpp"

#include <algorithm>

namespace weft::fabric {

// Threads may race here, since a wrong answer only delays a look.
class PollRota {
public:
  bool is_turn_of_datagrams(Clock::time_point now) {
    return favourite() != Favourite::reliable || takes_glance(now, between_glances);
  }
  // A datagram that has just come is likely to want its answer first.
  bool is_turn_of_reliable(Clock::time_point now, bool has_datagram) {
    return favourite() != Favourite::datagrams ||
           takes_glance(now, has_datagram ? 10 * between_glances : between_glances);
  }

  void note_datagram(Clock::time_point now) {
    if (favourite() != Favourite::datagrams)
      last_glance_.store(now, relaxed);
    reliable_in_a_row_.store(0, relaxed);
  }
  void note_reliable() {
    reliable_in_a_row_.store(std::min(reliable_in_a_row_.load(relaxed) + 1, long_run), relaxed);
  }
  // The next poll looks at both.
  void reset() { reliable_in_a_row_.store(1, relaxed); }

private:
  enum class Favourite { datagrams, neither, reliable };

  static constexpr auto relaxed = std::memory_order_relaxed;
  static constexpr Clock::duration between_glances = std::chrono::microseconds(4);
  // A halo's puts make a few reliable events in a row, and its barrier is then a datagram.
  static constexpr int long_run = 16;

  Favourite favourite() const {
    const int run = reliable_in_a_row_.load(relaxed);
    return run == 0         ? Favourite::datagrams
           : run < long_run ? Favourite::neither
                            : Favourite::reliable;
  }
  bool takes_glance(Clock::time_point now, Clock::duration interval) {
    if (now - last_glance_.load(relaxed) < interval)
      return false;
    last_glance_.store(now, relaxed);
    return true;
  }

  std::atomic<int> reliable_in_a_row_ = 1; // Since the last datagram.
  std::atomic<Clock::time_point> last_glance_{};
};

} // namespace weft::fabric
