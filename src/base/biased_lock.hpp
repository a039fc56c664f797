// A lock that costs its usual thread no locked instruction.
//
// A thread that takes it many times in a row becomes its owner, and from then on only sets a flag
// of its own. Any other thread pays instead: it revokes the ownership, has the kernel run a memory
// barrier on every thread of the process, and waits for the flag to clear. After that barrier,
// either the owner's flag is visible, or the owner will see the revocation.
#pragma once

#include "base/waiting.hpp"

#include <pthread.h>

#include <forward_list>

namespace weft {

class BiasedLock {
public:
  // Until this, no lock has an owner. It takes milliseconds if the process already has threads.
  static void allow_owners();

  struct Owner {
    explicit constexpr Owner(const void *thread) : thread(thread) {}
    void unlock() { is_inside.store(false, std::memory_order_release); }

    const void *const thread;
    std::atomic<bool> is_inside = false;
  };

  // Null unless this thread owns the lock. The caller releases it through the result.
  [[gnu::always_inline]] Owner *lock_if_owner() {
    Owner *owner = owner_.load(std::memory_order_acquire); // Another thread may have made it.
    if (owner->thread != this_thread())
      return nullptr;
    // Relaxed: the revoker's barrier stands in for a fence between these two.
    owner->is_inside.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (owner_.load(std::memory_order_relaxed) == owner) [[likely]]
      return owner;
    owner->unlock();
    return nullptr;
  }

  [[gnu::always_inline]] void lock() {
    Owner *owner = lock_if_owner();
    if (!owner) [[unlikely]]
      lock_as_stranger();
    holder_ = owner;
  }
  [[gnu::always_inline]] void unlock() { holder_ ? holder_->unlock() : strangers_.unlock(); }

  // A revocation takes microseconds, which so many cheap turns must have earned.
  static constexpr unsigned turns_to_own = 512;

private:
  // The compiler would take its own builtin for a constant, but a fiber moves between threads.
  static const void *this_thread() {
    const void *pointer;
#if defined(__x86_64__)
    asm volatile("mov %%fs:0, %0" : "=r"(pointer));
#elif defined(__aarch64__)
    asm volatile("mrs %0, tpidr_el0" : "=r"(pointer));
#else
    pthread_t (*volatile self)() = pthread_self;
    pointer = reinterpret_cast<const void *>(self());
#endif
    return pointer;
  }

  void lock_as_stranger();

  static Owner nobody;

  std::atomic<Owner *> owner_ = &nobody;
  Owner *holder_ = nullptr;

  AdaptiveMutex strangers_; // Guards the rest.
  unsigned turns_ = 0;
  const void *last_thread_ = nullptr;
  std::forward_list<Owner> owners_; // Past ones too, since they may yet set their flags.
};

inline constinit BiasedLock::Owner BiasedLock::nobody{nullptr};

} // namespace weft
