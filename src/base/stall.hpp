// Long waits for other PEs. They say what they are for, so that a hang can be explained.
#pragma once

#include "base/error.hpp"
#include "base/waiting.hpp"

#include <string>

namespace weft {

// Reads as "waits <before><the variable's name><after>".
struct Awaited {
  Routine routine;
  std::string before;
  const volatile void *variable = nullptr;
  std::size_t size = 0;
  std::string after = {};
};

// Called on the thread that waits.
class StallObserver {
public:
  // The thread has slept, and has then found its condition still false.
  virtual void on_stall(Awaited awaited) = 0;
  virtual void on_resume() = 0;

  static inline std::atomic<StallObserver *> installed = nullptr;

protected:
  ~StallObserver() = default;
};

// Goes beside a Waiter. A wait that never sleeps pays for two tests.
class Stall {
public:
  Stall() = default;
  Stall(const Stall &) = delete;
  Stall &operator=(const Stall &) = delete;
  ~Stall() {
    if (observer_) [[unlikely]]
      observer_->on_resume();
  }

  // Call when the condition has been found false. `explain` returns an Awaited.
  void note(const Waiter &waiter, auto &&explain) {
    if (waiter.has_just_slept() && (observer_ = StallObserver::installed)) [[unlikely]]
      observer_->on_stall(explain());
  }

private:
  StallObserver *observer_ = nullptr;
};

// For what only another PE's program can bring about, unlike the completion of an operation.
void wait_for_others(auto &&condition, auto &&explain, Progress *progress = nullptr) {
  if (condition())
    return;
  Waiter waiter(WaitsFor::other_pes, progress);
  Stall stall;
  do {
    stall.note(waiter, explain);
    waiter.pause();
  } while (!condition());
}

} // namespace weft
