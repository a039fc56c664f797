#include "fabric/progress_thread.hpp"

#include "base/signals.hpp"
#include "base/tripwire.hpp"
#include "fabric/endpoint.hpp"

#include <sys/eventfd.h>

#include <utility>

namespace weft::fabric {
namespace {

using namespace std::chrono_literals;

// A PE whose program stops polling goes unserved for a tick at most, and the time that it takes to
// seem absent. Each tick takes the core from the program for a moment.
constexpr Clock::duration tick = 900us;
constexpr Clock::duration absent_after = 100us;
constexpr Clock::duration dormant_tick = 100ms;
constexpr Clock::duration reserve_check_interval = 1s;

// Without a wait descriptor, naps grow from the one to the other while nothing arrives.
constexpr Clock::duration shortest_nap = 10us;
constexpr Clock::duration longest_nap = 1ms;

} // namespace

ProgressThread::ProgressThread(const ChannelPool &lanes, const Domain &domain)
    : lanes_(lanes), domain_(domain),
      wake_up_(check_system(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "create an event")) {}

void ProgressThread::start() {
  thread_ = start_thread("weft-progress", [this] { run(); });
}

void ProgressThread::stop() {
  if (stopping_.exchange(true) || !thread_.joinable())
    return;
  wake();
  thread_.join();
}

void ProgressThread::run() {
  std::vector<Clock::duration> naps;
  auto next_reserve_check = Clock::now() + reserve_check_interval;
  while (!stopping_ && !tripwire::is_known_cut()) {
    if (const auto now = Clock::now(); now >= next_reserve_check) {
      domain_.check_reserve();
      next_reserve_check = now + reserve_check_interval;
    }
    naps.resize(lanes_.lane_count());
    watched_ = {{wake_up_.get(), POLLIN, 0}};
    Clock::duration limit = dormant_tick;
    for (std::size_t index = 0; index < naps.size(); ++index)
      limit = std::min(limit, visit(lanes_.lane(index), naps[index]));

    if (limit == dormant_tick) {
      // Either this thread sees the new work, or whoever made it sees `dormant_`.
      dormant_ = true;
      if (!all_idle() || naps.size() < lanes_.lane_count()) {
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
Clock::duration ProgressThread::visit(Lane &lane, Clock::duration &nap) {
  if (Clock::now() - lane.last_attended() < absent_after)
    return tick;
  if (lane.serve()) {
    lane.rouse_sleepers();
    return nap = 0s;
  }

  Endpoint &endpoint = lane.endpoint();
  if (endpoint.wait_descriptor() < 0)
    return nap = std::clamp(nap + nap / 8, shortest_nap, longest_nap);
  switch (endpoint.arm()) {
  case Endpoint::Arming::in_use: return tick; // The program is in a long call to the provider.
  case Endpoint::Arming::has_work: std::this_thread::yield(); return 0s;
  case Endpoint::Arming::armed: break;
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
  const int ready = ppoll(watched_.data(), watched_.size(), &timeout, nullptr);
  if (eventfd_t count = 0; watched_[0].revents)
    eventfd_read(wake_up_.get(), &count);
  else if (ready > 0)
    for (std::size_t index = 0; index < lanes_.lane_count(); ++index)
      lanes_.lane(index).rouse_sleepers();
}

void ProgressThread::wake() { eventfd_write(wake_up_.get(), 1); }

} // namespace weft::fabric
