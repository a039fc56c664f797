#pragma once

#include "base/waiting.hpp"

#include <atomic>

namespace weft::fabric {

// Counts operations that have begun and not yet completed.
class Pending {
public:
  // Its operations count in `whole` too, if there is one.
  explicit Pending(Pending *whole = nullptr) : whole_(whole) {}

  void add() {
    count_.fetch_add(1, std::memory_order_relaxed);
    if (whole_)
      whole_->add();
  }

  // Release and acquire carry fetched data to the waiter. This is the completer's last access, so
  // the count may live on the waiter's stack.
  void complete() {
    Pending *whole = whole_;
    count_.fetch_sub(1, std::memory_order_release);
    if (whole)
      whole->complete();
  }
  const Pending &whole() const { return whole_ ? *whole_ : *this; }
  long count() const { return count_.load(std::memory_order_acquire); }
  bool is_done() const { return count() == 0; }

  void wait(Progress &progress) const {
    wait_until([&] { return is_done(); }, &progress);
  }

private:
  Pending *const whole_;
  std::atomic<long> count_ = 0;
};

} // namespace weft::fabric
