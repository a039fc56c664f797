// An alarm that a thread can sleep on, and that is cheap to put off.
//
// Moving a timerfd makes the kernel program the processor's timer twice, which takes 10 us in some
// virtual machines. So two timers take turns: the later one is set before the earlier is cancelled,
// and only the cancellation reaches the hardware.
#pragma once

#include "base/error.hpp"
#include "base/kept_descriptor.hpp"
#include "base/waiting.hpp"

#include <sys/timerfd.h>

#include <array>
#include <mutex>

namespace weft::progress {

// Any thread may call anything here.
class Alarm {
public:
  // One of them is readable from when the alarm rings until it is next set.
  std::array<int, 2> descriptors() const { return {timers_[0].if_open(), timers_[1].if_open()}; }

  void set(Clock::time_point due) {
    const std::lock_guard guard(lock_);
    const itimerspec once{{}, to_timespec(due.time_since_epoch())};
    const itimerspec never{};
    timerfd_settime(timers_[1 - current_].if_open(), TFD_TIMER_ABSTIME, &once, nullptr);
    timerfd_settime(timers_[current_].if_open(), 0, &never, nullptr);
    current_ = 1 - current_;
  }

private:
  static KeptDescriptor create_timer() {
    return KeptDescriptor(Descriptor(check_system(
        timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), "create a timer")));
  }

  const std::array<KeptDescriptor, 2> timers_{create_timer(), create_timer()};
  std::mutex lock_; // Otherwise two threads could each cancel the timer that the other has set.
  int current_ = 0;
};

} // namespace weft::progress
