#include "base/doorbell.hpp"

#include "base/waiting.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

namespace weft {

// The limit is a deadline, so that signals cannot prolong the sleep.
void Doorbell::wait(Ticket ticket, Clock::duration limit) {
  const Clock::time_point deadline = Clock::now() + limit;
  const timespec until = to_timespec(deadline.time_since_epoch());
  while (syscall(SYS_futex, &word_, FUTEX_WAIT_BITSET, ticket, &until, nullptr,
                 FUTEX_BITSET_MATCH_ANY) != 0 &&
         errno == EINTR && Clock::now() < deadline) {
  }
}

// The exchange releases the writer's stores. If it fails, another thread has rung meanwhile.
void Doorbell::wake_listeners() {
  Ticket seen = word_.load(std::memory_order_relaxed) | 1; // The exchange checks it.
  if (word_.compare_exchange_strong(seen, seen + 1, std::memory_order_release))
    syscall(SYS_futex, &word_, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

} // namespace weft
