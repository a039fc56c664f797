#include "comm/progress_thread.hpp"

#include "base/shortage.hpp"
#include "base/signals.hpp"
#include "base/tripwire.hpp"
#include "comm/engine.hpp"

#include <sys/eventfd.h>

namespace weft::comm {
namespace {

using namespace std::chrono_literals;

// A PE whose program stops polling goes unserved for a tick at most, and the time that it takes to
// seem absent. Each tick takes the core from the program for a moment.
constexpr Clock::duration tick = 900us;
constexpr Clock::duration absent_after = 100us;
constexpr Clock::duration dormant_tick = 100ms;

thread_local bool is_progress_thread = false;

// For what has no descriptor: naps grow to a tick while nothing arrives.
Clock::duration longer(Clock::duration nap) {
  return std::clamp<Clock::duration>(nap + nap / 8, 10us, tick);
}

} // namespace

void ProgressThread::allow() {
  state_ = State::dormant;
  if (network_ || engine_.has_background_work())
    note_work();
}

void ProgressThread::stop() {
  std::call_once(started_, [] {});
  if (is_stopping_.exchange(true) || !thread_.joinable())
    return;
  eventfd_write(wake_up_.if_open(), 1);
  // A request that fails on this thread may be what is ending the process.
  is_progress_thread ? thread_.detach() : thread_.join();
}

void ProgressThread::add_chore(std::function<bool()> chore) {
  chore_ = std::move(chore);
  has_chore_ = true;
}

void ProgressThread::wake_from(State least) {
  if (State seen = state_; seen >= least && state_.compare_exchange_strong(seen, State::active))
    wake();
}

void ProgressThread::wake() try {
  std::call_once(started_, [&] {
    wake_up_ = KeptDescriptor(
        Descriptor(check_system(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "create an event")));
    thread_ = start_thread("weft-progress", [this] { run(); });
  });
  eventfd_write(wake_up_.if_open(), 1);
} catch (const Error &error) { // Its callers are in the middle of things, and cannot unwind.
  fail_on("the progress thread", error);
}

void ProgressThread::run() {
  is_progress_thread = true;
  const int wake_up = wake_up_.if_open();
  std::vector<Clock::duration> naps;
  const auto transport_count = [&] { return network_ ? network_->transport_count() : 0; };
  const auto wants_chore = [&] { return has_chore_ && chore_(); };
  while (!is_stopping_ && !tripwire::is_known_cut()) {
    watched_ = {{wake_up, POLLIN, 0}};
    naps.resize(transport_count());
    Clock::duration limit = wants_chore() ? tick : dormant_tick;
    for (std::size_t index = 0; index < naps.size(); ++index)
      limit = std::min(limit, visit(network_->transport(index), naps[index]));
    limit = std::min(limit, visit_requests());

    if (limit == dormant_tick) {
      // Either this thread sees the new work, or whoever made it sees that it is dormant.
      state_ = State::dormant;
      if ((network_ && !network_->is_idle()) || naps.size() < transport_count() ||
          engine_.has_background_work() || wants_chore())
        limit = tick;
    }
    if (limit == tick)
      state_ = State::ticking;
    if (limit > 0s)
      sleep(limit);
    state_ = State::active;
  }
}

// These two serve something if nobody else does, and return how long it can then be left.
Clock::duration ProgressThread::visit(fabric::Transport &transport, Clock::duration &nap) {
  using Sleep = fabric::Transport::Sleep;
  if (Clock::now() - transport.last_attended() < absent_after)
    return tick;
  if (network_->serve(transport)) {
    traffic_.notify_all();
    return nap = 0s;
  }
  const Sleep sleep = transport.prepare_to_sleep();
  switch (sleep.advice) {
  case Sleep::by_naps: return nap = longer(nap);
  case Sleep::is_in_use: return tick; // The program is in a long call to the provider.
  case Sleep::has_work: std::this_thread::yield(); return 0s;
  case Sleep::on_descriptor: break;
  }
  watched_.push_back({sleep.descriptor, POLLIN, 0});
  return dormant_tick;
}

Clock::duration ProgressThread::visit_requests() {
  if (!engine_.has_background_work())
    return dormant_tick;
  if (engine_.was_attended())
    return tick;
  if (!engine_.serve_in_background())
    return nap_for_requests_ = longer(nap_for_requests_);
  traffic_.notify_all();
  return nap_for_requests_ = 0s;
}

void ProgressThread::sleep(Clock::duration limit) {
  const timespec timeout = to_timespec(limit);
  const int ready = ppoll(watched_.data(), watched_.size(), &timeout, nullptr);
  if (eventfd_t count = 0; watched_[0].revents) {
    if (eventfd_read(wake_up_.if_open(), &count) != 0) // The program has closed it.
      sleep_for(tick);
    nap_for_requests_ = 0s;
  } else if (ready > 0) {
    traffic_.notify_all();
  }
}

// Others' reads and writes give no completions here, so only this thread's sleep can see them.
bool ProgressThread::serve_while_asleep(Clock::duration limit) {
  if (is_progress_thread) { // A chore is waiting.
    sleep_for(limit);
    return engine_.poll();
  }

  bool was_attended = false;
  for (std::size_t index = 0; index < network_->transport_count(); ++index) {
    fabric::Transport &transport = network_->transport(index);
    was_attended |= Clock::now() - transport.last_attended() < absent_after;
    transport.note_attention({});
  }
  if (was_attended)
    hand_over();

  constexpr unsigned sleeps_per_review = 256; // About a second.
  std::unique_lock guard(sleeping_);
  if (++sleeps_ % sleeps_per_review == 0 && !has_warned_)
    if (const std::string_view lack = shortage(); (has_warned_ = !lack.empty()))
      report("libfabric", fmt::format("warning: {}, so others may be unable to connect", lack));
  return traffic_.wait_for(guard, limit) == std::cv_status::no_timeout;
}

} // namespace weft::comm
