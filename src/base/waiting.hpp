// How to wait: spin while each PE has a core, and yield when it has not. Sleep on the PE's doorbell
// when a wait grows long, or when yields come back late.
#pragma once

#include "base/doorbell.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <ctime>

namespace weft {

using Clock = std::chrono::steady_clock;

// Sleeps to a deadline. The standard library's sleep starts afresh, with the timer's slack added,
// after each signal, and so never ends under a fast interval timer.
void sleep_for(Clock::duration length);

timespec to_timespec(Clock::duration length);

// What a thread waits for decides what it must do meanwhile.
enum class WaitsFor {
  completion, // Of its own operations. It needs nothing of another PE's program.
  other_pes,  // They may in turn be waiting for this PE to take their messages.
  other_host, // The same, for a PE that is known to be beyond the network.
};

class Progress;

// Init calls this before any other thread waits.
void configure_waiting(int pes_per_processor, Progress *progress);
bool is_oversubscribed();

// From here on, this thread calls `give_up` in place of sleeping: what it waits for cannot come.
void abandon_long_waits(void (*give_up)());

// For a call that finds nothing and returns, and that the program is likely to repeat at once.
void wait_briefly();

// The same for a call that may be a poll or may be useful work. It waits only now and then.
void count_possible_poll();

inline void relax_cpu() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

// One wait. Call pause() each time that the condition is found false. On a fiber it yields.
class Waiter {
public:
  // Null stands for the job's own engine, once there is one.
  explicit Waiter(WaitsFor purpose, Progress *progress = nullptr)
      : purpose_(purpose), progress_(progress) {}

  void pause() {
    if (spins_left_ > 0) {
      --spins_left_;
      relax_cpu();
    } else {
      pause_longer();
    }
  }

  // Whether the last pause was a sleep, in a wait so long that it is worth asking why.
  bool has_just_slept() const { return has_just_slept_; }

private:
  void pause_longer();
  int spins_between_looks() const;
  void sleep(Clock::duration so_far);
  bool serve_other_pes();

  const WaitsFor purpose_;
  Progress *progress_;
  int spins_left_ = 0;
  bool has_paused_ = false;
  bool has_just_slept_ = false;
  bool has_just_listened_ = false;
  Doorbell::Ticket ticket_ = 0;
  Clock::time_point idle_since_{};
};

template <class Condition>
void wait_until(Condition &&condition, Progress *progress = nullptr) {
  if (condition())
    return;
  Waiter waiter(WaitsFor::completion, progress);
  do
    waiter.pause();
  while (!condition());
}

// Returns whether the condition came true in time.
template <class Condition>
bool wait_at_most(Clock::duration limit, Condition &&condition) {
  const auto deadline = Clock::now() + limit;
  wait_until([&] { return condition() || Clock::now() >= deadline; });
  return condition();
}

// A lock for a few instructions' work, and never for a system call. Releasing it is a plain store.
class SpinLock {
public:
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  void lock() {
    if (!try_lock()) [[unlikely]]
      lock_contended();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

private:
  void lock_contended();

  std::atomic<bool> held_ = false;
};

// A lock for work that is usually short, but that may enter the kernel, the provider or PMIx. A
// thread that finds it taken tries a few more times, unlike with std::mutex, and then sleeps.
class AdaptiveMutex {
public:
  AdaptiveMutex() = default;
  AdaptiveMutex(const AdaptiveMutex &) = delete;
  AdaptiveMutex &operator=(const AdaptiveMutex &) = delete;

  bool try_lock() { return pthread_mutex_trylock(&mutex_) == 0; }
  void lock() { pthread_mutex_lock(&mutex_); }
  void unlock() { pthread_mutex_unlock(&mutex_); }

private:
  pthread_mutex_t mutex_ = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
};

} // namespace weft
