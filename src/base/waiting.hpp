// How to wait: spin while each PE has a core, yield when it has not, sleep when a wait grows long.
#pragma once

#include <atomic>
#include <chrono>

namespace weft {

using Clock = std::chrono::steady_clock;

// Sleeps to a deadline. The standard library's sleep starts afresh, with the timer's slack added,
// after each signal, and so never ends under a fast interval timer.
void sleep_for(Clock::duration length);

// Work that a waiting thread does for the rest of the job.
class Progress {
public:
  // Returns whether there was any.
  virtual bool poll() = 0;

  // Sends what the thread has been holding back in the hope of more.
  virtual void before_waiting() = 0;

  // Leaves the work to another thread for a while. Returns true, and early, if there was some.
  virtual bool sleep(Clock::duration limit) = 0;

protected:
  ~Progress() = default;
};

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

// One wait. Call pause() each time that the condition is found false.
class Waiter {
public:
  // Null stands for the job's own progress, if it has any.
  explicit Waiter(Progress *progress = nullptr) : progress_(progress) {}

  void pause() {
    if (spins_left_ > 0) {
      --spins_left_;
      relax_cpu();
    } else {
      pause_longer();
    }
  }

  // Whether the wait has lasted so long that it is worth asking why.
  bool is_long() const { return sleeping_; }
  bool has_just_slept() const { return has_just_slept_; }

private:
  void pause_longer();
  void sleep(Clock::duration limit);

  Progress *progress_;
  int spins_left_ = 0;
  bool has_paused_ = false;
  bool sleeping_ = false;
  bool has_just_slept_ = false;
  Clock::time_point idle_since_{};
};

template <class Condition>
void wait_until(Condition &&condition, Progress *progress = nullptr) {
  if (condition())
    return;
  Waiter waiter(progress);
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

// A lock for a few instructions' work. Releasing it is a plain store.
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

} // namespace weft
