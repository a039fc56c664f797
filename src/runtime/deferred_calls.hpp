// Collective calls that C++ destructors have put off because an exception was unwinding the stack.
//
// The other PEs may be in some other collective then, and the report of that would end the job
// before the exception's handler had run. So the calls are made before this PE's next collective,
// which keeps its sequence of collectives as it would have been. A PE that exits with a failure
// never makes them.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <utility>

namespace weft::runtime {

class DeferredCalls {
public:
  void add(std::function<void()> call) {
    const std::lock_guard guard(lock_);
    calls_.push_back(std::move(call));
    any_ = true;
  }

  bool any() const { return any_; }

  void make() {
    const std::lock_guard guard(lock_); // Recursive: each call comes here too, and finds none.
    for (const auto &call : std::exchange(calls_, {}))
      call();
    any_ = false;
  }

private:
  std::recursive_mutex lock_;
  std::deque<std::function<void()>> calls_;
  std::atomic<bool> any_ = false;
};

} // namespace weft::runtime
