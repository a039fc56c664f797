#include "fabric/progress_thread.hpp"

#include "base/signals.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <utility>

namespace weft::fabric {
namespace {

using namespace std::chrono_literals;

// The longest that a PE goes unserved after its program stops polling is two ticks.
constexpr Clock::duration tick = 500us;
constexpr unsigned polls_of_a_busy_tick = 8;
constexpr Clock::duration dormant_tick = 100ms;

// Without a wait descriptor, naps grow from the one to the other while nothing arrives.
constexpr Clock::duration shortest_nap = 10us;
constexpr Clock::duration longest_nap = 1ms;

} // namespace

ProgressThread::ProgressThread(Endpoint &endpoint)
    : endpoint_(endpoint),
      wake_up_(check_system(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "create an event")) {}

void ProgressThread::start() {
  const SignalsBlocked for_the_thread;
  thread_ = std::thread([this] { run(); });
  pthread_setname_np(thread_.native_handle(), "weft-progress");
}

void ProgressThread::stop() {
  if (stopping_.exchange(true) || !thread_.joinable())
    return;
  wake();
  thread_.join();
}

void ProgressThread::run() {
  Clock::duration nap = shortest_nap;
  for (unsigned seen = polls_; !stopping_;) {
    if (const unsigned now = polls_; now - std::exchange(seen, now) >= polls_of_a_busy_tick) {
      sleep(tick, false);
    } else if (endpoint_.poll()) {
      nap = shortest_nap;
    } else if (endpoint_.wait_descriptor() < 0) {
      sleep(std::exchange(nap, std::min(nap + nap / 8, longest_nap)), false);
    } else if (endpoint_.may_sleep()) {
      // Either this thread sees the new operation, or its starter sees `dormant_`.
      dormant_ = true;
      if (!endpoint_.is_idle())
        dormant_ = false;
      sleep(dormant_ ? dormant_tick : tick, true);
      dormant_ = false;
    } else {
      std::this_thread::yield();
    }
  }
}

void ProgressThread::sleep(Clock::duration limit, bool watch_endpoint) {
  std::array<pollfd, 2> watched{{{wake_up_.get(), POLLIN, 0},
                                 {watch_endpoint ? endpoint_.wait_descriptor() : -1, POLLIN, 0}}};
  const timespec timeout{0, std::chrono::nanoseconds(limit).count()};
  ppoll(watched.data(), watched.size(), &timeout, nullptr);
  if (eventfd_t count = 0; watched[0].revents)
    eventfd_read(wake_up_.get(), &count);
}

void ProgressThread::wake() { eventfd_write(wake_up_.get(), 1); }

} // namespace weft::fabric
