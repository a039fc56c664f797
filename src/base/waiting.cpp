#include "base/waiting.hpp"

#include "base/fibers.hpp"

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <thread>
#include <utility>

namespace weft {
namespace {

using namespace std::chrono_literals;

// About 20 us. Yielding follows, since the program's own threads may need the core.
constexpr int spins = 1000;
constexpr auto poll_without_yielding = 100us; // Longer than a round trip over TCP.
constexpr unsigned polls_per_wait = 128;      // They take about as long as a yield.
constexpr auto sleep_after = 10ms;
// A neighbour's store wakes nobody, so sleeps are short: a share of the wait so far, up to a limit.
constexpr int sleep_share = 32;
constexpr Clock::duration longest_sleep = 5ms;
// Waking costs about 15 us, so the PEs that share a processor must sleep longer the more they are,
// or they leave none of it to the PE that they wait for.
constexpr Clock::duration shortest_per_sharer = 50us;
constexpr Clock::duration longest_per_sharer = 400us;

struct Policy {
  bool oversubscribed = false;
  int sharers = 0; // The other PEs on this one's processor.
  Progress *progress = nullptr;
} policy;

thread_local void (*on_long_wait)() = nullptr;

Clock::duration sleep_for_wait_of(Clock::duration so_far) {
  return std::clamp(so_far / sleep_share, policy.sharers * shortest_per_sharer,
                    std::max(longest_sleep, policy.sharers * longest_per_sharer));
}

} // namespace

timespec to_timespec(Clock::duration length) { return {length / 1s, length % 1s / 1ns}; }

void sleep_for(Clock::duration length) {
  const Clock::time_point deadline = Clock::now() + length;
  const timespec until = to_timespec(deadline.time_since_epoch());
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr) == EINTR &&
         Clock::now() < deadline) {
  }
}

void configure_waiting(int pes_per_processor, Progress *progress) {
  policy = {pes_per_processor > 1, pes_per_processor - 1, progress};
}

bool is_oversubscribed() { return policy.oversubscribed; }

void abandon_long_waits(void (*give_up)()) { on_long_wait = give_up; }

void wait_briefly() {
  Progress *progress = policy.progress;
  const bool found_work = progress && progress->has_network && progress->poll();
  if (!(progress && progress->serve_other_pes()) && !found_work && policy.oversubscribed)
    std::this_thread::yield();
}

void count_possible_poll() {
  thread_local unsigned polls = 0;
  if (++polls % polls_per_wait == 0)
    wait_briefly();
}

void Waiter::pause_longer() {
  if (Fiber *fiber = Fiber::current()) [[unlikely]]
    return fiber->yield();

  progress_ = progress_ ? progress_ : policy.progress;
  const bool polls_network = progress_ && progress_->has_network;
  if (!std::exchange(has_paused_, true)) {
    if (polls_network) {
      progress_->before_waiting();
    } else if (!policy.oversubscribed) {
      spins_left_ = spins;
      return;
    }
  }

  const auto now = Clock::now();
  if (idle_since_ == Clock::time_point{})
    idle_since_ = now;
  const auto idle = now - idle_since_;
  has_just_slept_ = idle >= sleep_after;
  if (has_just_slept_)
    return sleep(sleep_for_wait_of(idle));

  const bool found_work = polls_network && progress_->poll();
  if (serve_other_pes() || found_work)
    idle_since_ = {};
  else if (policy.oversubscribed || !polls_network || idle >= poll_without_yielding)
    std::this_thread::yield();
}

bool Waiter::serve_other_pes() {
  return purpose_ == WaitsFor::other_pes && progress_ && progress_->serve_other_pes();
}

void Waiter::sleep(Clock::duration limit) {
  if (on_long_wait)
    on_long_wait();
  sleeping_ = true;
  if (!progress_)
    return sleep_for(limit);
  const bool found_work = progress_->sleep(limit);
  if (serve_other_pes() || found_work)
    idle_since_ = {};
}

void SpinLock::lock_contended() {
  // No progress here: the caller may be the one making it.
  for (int attempt = 0; held_.load(std::memory_order_relaxed) || !try_lock(); ++attempt) {
    if (attempt < 100 && !policy.oversubscribed)
      relax_cpu();
    else
      std::this_thread::yield();
  }
}

} // namespace weft
