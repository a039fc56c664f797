#include "fabric/progress_thread.hpp"

#include "base/signals.hpp"
#include "fabric/endpoint.hpp"

#include <sys/eventfd.h>

#include <utility>

namespace weft::fabric {
namespace {

using namespace std::chrono_literals;

// The longest that a PE goes unserved after its program stops polling is two ticks.
constexpr Clock::duration tick = 500us;
constexpr unsigned attention_of_a_busy_tick = 4;
constexpr Clock::duration dormant_tick = 100ms;

// Without a wait descriptor, naps grow from the one to the other while nothing arrives.
constexpr Clock::duration shortest_nap = 10us;
constexpr Clock::duration longest_nap = 1ms;

} // namespace

ProgressThread::ProgressThread(const ChannelPool &lanes)
    : lanes_(lanes),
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
  std::vector<Watch> watches;
  while (!stopping_) {
    watches.resize(lanes_.lane_count());
    watched_ = {{wake_up_.get(), POLLIN, 0}};
    Clock::duration limit = dormant_tick;
    for (std::size_t index = 0; index < watches.size(); ++index)
      limit = std::min(limit, visit(lanes_.lane(index), watches[index]));

    if (limit == dormant_tick) {
      // Either this thread sees the new work, or whoever made it sees `dormant_`.
      dormant_ = true;
      if (!all_idle() || watches.size() < lanes_.lane_count()) {
        dormant_ = false;
        limit = tick;
      }
    }
    if (limit > 0s)
      sleep(limit);
    dormant_ = false;
  }
}

// Serves a lane if nobody else does, and returns how long it can then be left.
Clock::duration ProgressThread::visit(Lane &lane, Watch &watch) {
  const unsigned attention = lane.attention();
  if (attention - std::exchange(watch.attention, attention) >= attention_of_a_busy_tick)
    return tick;
  if (lane.serve())
    return watch.nap = 0s;

  Endpoint &endpoint = lane.endpoint();
  if (endpoint.wait_descriptor() < 0)
    return watch.nap = std::clamp(watch.nap + watch.nap / 8, shortest_nap, longest_nap);
  if (!endpoint.may_sleep()) {
    std::this_thread::yield();
    return 0s;
  }
  watched_.push_back({endpoint.wait_descriptor(), POLLIN, 0});
  return dormant_tick;
}

bool ProgressThread::all_idle() const {
  for (std::size_t index = 0; index < lanes_.lane_count(); ++index)
    if (!lanes_.lane(index).is_idle())
      return false;
  return true;
}

void ProgressThread::sleep(Clock::duration limit) {
  const timespec timeout{0, std::chrono::nanoseconds(limit).count()};
  ppoll(watched_.data(), watched_.size(), &timeout, nullptr);
  if (eventfd_t count = 0; watched_[0].revents)
    eventfd_read(wake_up_.get(), &count);
}

void ProgressThread::wake() { eventfd_write(wake_up_.get(), 1); }

} // namespace weft::fabric
