// Weft's own source files, unchanged, with the stand-ins of atomic.hpp in the place of the real
// ones.
#pragma once

#include "atomic.hpp"

// The macros below must not reach the system's headers, so these come first.
#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/types.hpp"

#include <algorithm>
#include <deque>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_map>

#define atomic checked_atomic
#define atomic_signal_fence checked_signal_fence
#define atomic_thread_fence checked_thread_fence
#define memmove checked_memmove
#define always_inline noinline

#include "am/neighbour.hpp"
#include "base/waiting.hpp"

// Relacy's threads share one thread pointer, so the lock must tell them apart with pthread_self.
#pragma push_macro("__x86_64__")
#pragma push_macro("__aarch64__")
#undef __x86_64__
#undef __aarch64__
#include "base/biased_lock.hpp"
#pragma pop_macro("__aarch64__")
#pragma pop_macro("__x86_64__")

// NOLINTBEGIN(bugprone-suspicious-include)
#include "base/biased_lock.cpp"
#include "base/doorbell.cpp"
#include "base/waiting.cpp"
// NOLINTEND(bugprone-suspicious-include)

// The real one differs only in the size of its pieces, which it learns from the processor.
void weft::node::copy_long(std::byte *dest, const std::byte *source, std::size_t bytes) {
  std::memmove(dest, source, bytes);
}

namespace weak_memory {

using namespace weft;
using namespace weft::node;

template <class Condition>
void spin_until(Condition condition) {
  while (!condition())
    let_others_run();
}

// Orders one thread after another, as a barrier between two PEs would.
class Event {
public:
  void announce() { has_happened_.store(true, Order::release); }
  bool has_happened() const { return has_happened_.load(Order::acquire); }
  void await() const {
    spin_until([&] { return has_happened(); });
  }

private:
  Atomic<bool> has_happened_;
};

} // namespace weak_memory
