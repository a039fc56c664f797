#include "base/biased_lock.hpp"

#include "base/counters.hpp"
#include "base/error.hpp"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>
#include <utility>

namespace weft {
namespace {

// Relaxed: the lock is correct whichever value a thread reads.
std::atomic<bool> owners_are_allowed = false;

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

// Whichever thread had a processor must be switched out before this one can run there, and each
// switch is a memory barrier. Returns false if this thread may not move.
bool visit_every_processor() {
  using Processors = std::array<cpu_set_t, 8>; // Linux can have 8,192.
  constexpr std::size_t size = sizeof(Processors);
  Processors before{};
  Processors all{};
  std::memset(all.data(), 0xff, size);
  // The kernel cuts `all` down to those that the process can have.
  if (sched_getaffinity(0, size, before.data()) != 0 ||
      sched_setaffinity(0, size, all.data()) != 0 || sched_getaffinity(0, size, all.data()) != 0)
    return false;
  for (std::size_t processor = 0; processor < 8 * size; ++processor)
    if (CPU_ISSET_S(processor, size, all.data())) {
      Processors only{};
      CPU_SET_S(processor, size, only.data());
      sched_setaffinity(0, size, only.data()); // One that has gone since runs no thread.
    }
  return sched_setaffinity(0, size, before.data()) == 0;
}

// A seccomp filter may forbid membarrier after locks have got their owners. The other way takes
// milliseconds, so no lock gets an owner again.
void run_barrier_on_every_thread() {
  if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED))
    return;
  owners_are_allowed.store(false, std::memory_order_relaxed);
  if (!visit_every_processor())
    fail("threads", "cannot pass a lock between threads, since both membarrier and "
                    "sched_setaffinity fail; let the program's seccomp filter allow membarrier");
}

// The owner may be in a system call, and tells nobody when it leaves. The load acquires what the
// owner did under the lock.
void wait_for_exit_of(const BiasedLock::Owner &owner) {
  constexpr int yields_before_naps = 16;
  for (int looks = 0; owner.is_inside.load(std::memory_order_acquire); ++looks)
    looks < yields_before_naps ? std::this_thread::yield()
                               : sleep_for(std::chrono::microseconds(20));
}

} // namespace

void BiasedLock::allow_owners() {
  owners_are_allowed.store(membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED),
                           std::memory_order_relaxed);
}

void BiasedLock::lock_as_stranger() {
  strangers_.lock();
  // Relaxed: only a holder of the mutex changes the owner, and the barrier publishes a revocation.
  if (Owner *owner = owner_.load(std::memory_order_relaxed); owner != &nobody) {
    owner_.store(&nobody, std::memory_order_relaxed);
    add_to(Counter::lock_revocations);
    run_barrier_on_every_thread();
    wait_for_exit_of(*owner);
    turns_ = 0;
  }

  const void *thread = this_thread();
  turns_ = std::exchange(last_thread_, thread) == thread ? turns_ + 1 : 1;
  if (turns_ < turns_to_own || !owners_are_allowed.load(std::memory_order_relaxed))
    return;
  const auto known = std::ranges::find(owners_, thread, &Owner::thread);
  Owner &owner = known != owners_.end() ? *known : owners_.emplace_front(thread);
  owner_.store(&owner, std::memory_order_release); // lock_if_owner() reads its `thread`.
}

} // namespace weft
