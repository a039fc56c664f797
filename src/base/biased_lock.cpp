#include "base/biased_lock.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <thread>
#include <utility>

namespace weft {
namespace {

std::atomic<bool> owners_are_allowed = false;

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

} // namespace

void BiasedLock::allow_owners() {
  owners_are_allowed = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

void BiasedLock::lock_as_stranger() {
  strangers_.lock();
  if (Owner *owner = owner_; owner != &nobody) {
    owner_ = &nobody;
    membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
    while (owner->is_inside)
      std::this_thread::yield();
    turns_ = 0;
  }

  const void *thread = this_thread();
  turns_ = std::exchange(last_thread_, thread) == thread ? turns_ + 1 : 1;
  if (turns_ < turns_to_own || !owners_are_allowed)
    return;
  const auto known = std::ranges::find(owners_, thread, &Owner::thread);
  owner_ = known != owners_.end() ? &*known : &owners_.emplace_front(thread);
}

} // namespace weft
