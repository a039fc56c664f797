#include "base/waiting.hpp"

#include "base/fibers.hpp"
#include "base/progress.hpp"
#include "base/yields.hpp"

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
// A poll of the network takes about a microsecond, during which a neighbour's store goes unseen.
constexpr int spins_per_poll = 128;
constexpr auto poll_without_yielding = 100us; // Longer than a round trip over TCP.
constexpr unsigned polls_per_wait = 128;      // They take about as long as a yield.
constexpr auto long_wait = 10ms;

// A yield lets each PE on the processor have a turn, which for one that waits is brief.
constexpr Clock::duration late_yield = 500us;
constexpr Clock::duration turn_of_sharer = 20us;

// A neighbour's put rings no doorbell, so sleeps are short: a share of the wait so far, up to a
// limit.
constexpr int sleep_share = 32;
constexpr Clock::duration shortest_sleep = 20us;
constexpr Clock::duration longest_sleep = 5ms;
// Each waking takes the processor from a busy disk thread.
constexpr Clock::duration shortest_beside_disk = 500us;
// Waking costs about 15 us, so the PEs that share a processor must sleep longer the more they are,
// or they leave none of it to the PE that they wait for.
constexpr Clock::duration shortest_per_sharer = 50us;
constexpr Clock::duration longest_per_sharer = 400us;

struct Policy {
  bool oversubscribed = false;
  int sharers = 0; // The other PEs on this one's processor.
  Progress *progress = nullptr;
} policy;

Yields yields;

thread_local void (*on_long_wait)() = nullptr;

Clock::duration sleep_for_wait_of(Clock::duration so_far) {
  return std::clamp(so_far / sleep_share, shortest_sleep + policy.sharers * shortest_per_sharer,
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
  const bool found_work = progress && progress->has_network && progress->poll(Clock::now());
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
    if (polls_network)
      progress_->before_waiting();
    if ((spins_left_ = spins_between_looks()) > 0)
      return;
  }

  const auto now = Clock::now();
  if (idle_since_ == Clock::time_point{})
    idle_since_ = now;
  const auto idle = now - idle_since_;
  has_just_slept_ = false;
  if (idle >= long_wait)
    return sleep(idle);

  const bool found_work = polls_network && progress_->poll(now);
  const bool is_disk_busy = progress_ && progress_->is_disk_busy;
  if (serve_other_pes() || found_work)
    idle_since_ = {};
  else if (!is_disk_busy && !policy.oversubscribed && polls_network && idle < poll_without_yielding)
    spins_left_ = spins_between_looks();
  else if (is_disk_busy || yields.are_banned(now))
    sleep(idle);
  else
    yields.yield(late_yield + policy.sharers * turn_of_sharer);
}

int Waiter::spins_between_looks() const {
  if (policy.oversubscribed || (progress_ && progress_->is_disk_busy))
    return 0;
  if (!progress_ || !progress_->has_network)
    return spins;
  return purpose_ == WaitsFor::other_pes && progress_->has_neighbours ? spins_per_poll : 0;
}

bool Waiter::serve_other_pes() {
  return purpose_ != WaitsFor::completion && progress_ && progress_->serve_other_pes();
}

void Waiter::sleep(Clock::duration so_far) {
  if (progress_ && progress_->doorbell.has_rung(ticket_)) {
    ticket_ = progress_->doorbell.listen();
    has_just_listened_ = true;
    if (serve_other_pes())
      idle_since_ = {};
    return; // The caller tests its condition once more.
  }

  if (so_far >= long_wait) {
    if (on_long_wait)
      on_long_wait();
    has_just_slept_ = true;
  }
  const auto limit = sleep_for_wait_of(std::exchange(has_just_listened_, false) ? 0s : so_far);
  if (!progress_)
    return sleep_for(limit);
  const bool found_work = progress_->sleep(
      ticket_, progress_->is_disk_busy ? std::max(limit, shortest_beside_disk) : limit);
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
