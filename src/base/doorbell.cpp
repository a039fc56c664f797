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

void Doorbell::wake_listeners() {
  if (Ticket seen = word_ | 1; word_.compare_exchange_strong(seen, seen + 1))
    syscall(SYS_futex, &word_, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

} // namespace weft
