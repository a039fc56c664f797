#include "progress/thread.hpp"

#include "base/shortage.hpp"
#include "base/signals.hpp"
#include "base/threads.hpp"
#include "base/tripwire.hpp"
#include "progress/engine.hpp"

#include <sys/eventfd.h>

namespace weft::progress {
namespace {

using namespace std::chrono_literals;

// A PE whose program stops polling goes unserved for as long as this thread's patience, which is
// least when it has just been needed. Putting the alarm off is a system call of the program's.
constexpr Clock::duration least_patience = 40us;
constexpr Clock::duration usual_patience = 640us;
// What has no alarm is looked at in ticks. Each takes the core from the program for a moment.
constexpr Clock::duration tick = 900us;
constexpr Clock::duration absent_after = 80us;
// A program that computes between its appends shows itself only every so many records.
constexpr Clock::duration away_after = 500us;
constexpr Clock::duration dormant_tick = 100ms;

thread_local bool is_progress_thread = false;

// So long before the alarm is due, the program puts it off. A program that has not polled for so
// long has left.
Clock::duration margin_of(Clock::duration patience) { return std::min(patience / 2, absent_after); }

// For what has no descriptor: naps grow to a tick while nothing arrives.
Clock::duration longer(Clock::duration nap) {
  return std::clamp<Clock::duration>(nap + nap / 8, 10us, tick);
}

} // namespace

void Thread::allow() {
  state_ = State::dormant;
  if (network_ || engine_.needs_serving() || !engine_.deadlines.is_empty())
    note_work();
}

void Thread::stop() {
  std::call_once(started_, [] {});
  if (is_stopping_.exchange(true) || !thread_.joinable())
    return;
  eventfd_write(wake_up_.if_open(), 1);
  // A request that fails on this thread may be what is ending the process.
  is_progress_thread ? thread_.detach() : thread_.join();
}

void Thread::add_chore(std::function<bool()> chore) {
  chore_ = std::move(chore);
  has_chore_ = true;
}

void Thread::wake_from(State least) {
  if (State seen = state_; seen >= least && state_.compare_exchange_strong(seen, State::active))
    wake();
}

void Thread::wake() try {
  std::call_once(started_, [&] {
    wake_up_ = KeptDescriptor(
        Descriptor(check_system(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "create an event")));
    if (network_)
      alarm_.emplace();
    thread_ = start_thread("weft-progress", [this] { run(); });
  });
  eventfd_write(wake_up_.if_open(), 1);
} catch (const Error &error) { // Its callers are in the middle of things, and cannot unwind.
  fail_on("the progress thread", error);
}

void Thread::run() {
  is_progress_thread = true;
  ask_for_prompt_wakeups();
  const int wake_up = wake_up_.if_open();
  const std::array timers = alarm_ ? alarm_->descriptors() : std::array{-1, -1};
  std::vector<Clock::duration> naps;
  const auto transport_count = [&] { return network_ ? network_->transport_count() : 0; };
  const auto wants_tick = [&] { return (has_chore_ && chore_()) || !engine_.deadlines.is_empty(); };
  while (!is_stopping_ && !tripwire::is_known_cut()) {
    watched_ = {{wake_up, POLLIN, 0}};
    is_standing_by_ = false;
    naps.resize(transport_count());
    // Timers that are run now still get a tick, so that setting them again need not wake this
    // thread.
    Clock::duration limit = wants_tick() ? tick : dormant_tick;
    if (!network_) // Otherwise they are run by whoever serves the main transport.
      engine_.deadlines.run(Clock::now(), locate_program());
    for (std::size_t index = 0; index < naps.size(); ++index)
      limit = std::min(limit, visit(network_->transport(index), naps[index]));
    limit = std::min(limit, visit_requests());

    if (limit == dormant_tick) {
      // Either this thread sees the new work, or whoever made it sees that it is dormant.
      state_ = State::dormant;
      if ((network_ && !network_->is_idle()) || naps.size() < transport_count() ||
          engine_.needs_serving() || wants_tick())
        limit = tick;
    }
    if (limit == tick)
      state_ = State::ticking;
    if (is_standing_by_ && limit == tick && has_only_main_transport()) {
      set_alarm(Clock::now());
      for (const int timer : timers)
        watched_.push_back({timer, POLLIN, 0});
      limit = dormant_tick;
    }
    if (limit > 0s)
      sleep(limit);
    has_alarm_rung_ = std::ranges::any_of(watched_, [&](const pollfd &each) {
      return each.revents && std::ranges::count(timers, each.fd) > 0;
    });
    postpone_at_ = Clock::time_point::max();
    state_ = State::active;
  }
}

// These two serve something if nobody else does, and return how long it can then be left.
Clock::duration Thread::visit(fabric::Transport &transport, Clock::duration &nap) {
  using Sleep = fabric::Transport::Sleep;
  const auto stand_by = [&] {
    // One call that moves megabytes gives the program no chance to put a short alarm off.
    if (has_alarm_rung_ && !transport.was_attended_since(Clock::now() - 2 * absent_after))
      patience_ = tick;
    is_standing_by_ = true;
    return tick;
  };
  if (transport.was_attended_since(Clock::now() - margin_of(patience_)) || transport.is_polled())
    return stand_by();
  if (network_->serve(transport, locate_program())) {
    patience_ = least_patience;
    note_traffic();
    return nap = 0s;
  }
  const Sleep sleep = transport.prepare_to_sleep();
  switch (sleep.advice) {
  case Sleep::by_naps: return nap = longer(nap);
  case Sleep::is_in_use: return stand_by(); // The program is in a long call to the provider.
  case Sleep::has_work: std::this_thread::yield(); return 0s;
  case Sleep::on_descriptors: break;
  }
  for (const int descriptor : sleep.descriptors)
    watched_.push_back({descriptor, POLLIN, 0});
  return dormant_tick;
}

// Short naps would keep taking the processor from a busy disk thread.
Clock::duration Thread::visit_requests() {
  if (!engine_.needs_serving())
    return dormant_tick;
  if (engine_.was_attended())
    return tick;
  if (!engine_.serve(Occasion::program_is_busy))
    return nap_for_requests_ = engine_.is_disk_busy ? tick : longer(nap_for_requests_);
  note_traffic();
  return nap_for_requests_ = 0s;
}

Program Thread::locate_program() const {
  const Clock::time_point lately = Clock::now() - away_after;
  const bool is_near =
      present_at_.load() > lately || (network_ && network_->transport().was_attended_since(lately));
  return is_near ? Program::is_near : Program::is_away;
}

// Anything else needs ticks. On a crowded host the alarm would ring whenever another PE has a turn.
bool Thread::has_only_main_transport() const {
  return network_->transport_count() == 1 && !has_chore_ && !engine_.needs_serving() &&
         !is_oversubscribed();
}

// Patience returns to its usual value, quickly from below and slowly from above.
void Thread::set_alarm(Clock::time_point now) {
  const Clock::duration last = patience_;
  const Clock::duration patience =
      std::max(std::min(last * 3 / 2, usual_patience), last - last / 32);
  alarm_->set(now + patience);
  postpone_at_ = now + std::min(patience - margin_of(patience), usual_patience);
  patience_ = patience;
}

void Thread::postpone(Clock::time_point now) {
  if (postpone_at_.exchange(Clock::time_point::max()) <= now && has_only_main_transport())
    set_alarm(now);
}

void Thread::note_traffic() {
  ++traffic_;
  engine_.doorbell.ring();
}

void Thread::sleep(Clock::duration limit) {
  const timespec timeout = to_timespec(limit);
  const int ready = ppoll(watched_.data(), watched_.size(), &timeout, nullptr);
  if (eventfd_t count = 0; watched_[0].revents) {
    if (eventfd_read(wake_up_.if_open(), &count) != 0) // The program has closed it.
      sleep_for(tick);
    nap_for_requests_ = 0s;
  } else if (ready > 0 && !is_standing_by_) {
    note_traffic();
  }
}

// Others' reads and writes give no completions here, so only this thread's sleep can see them.
bool Thread::serve_while_asleep(Doorbell::Ticket ticket, Clock::duration limit) {
  if (is_progress_thread) { // A chore is waiting.
    sleep_for(limit);
    return engine_.poll(Clock::now());
  }

  const std::uint64_t traffic_before = traffic_;
  bool was_attended = false;
  for (std::size_t index = 0; index < network_->transport_count(); ++index) {
    fabric::Transport &transport = network_->transport(index);
    was_attended |= transport.was_attended_since(Clock::now() - absent_after);
    transport.note_attention({});
  }
  if (was_attended)
    hand_over();

  constexpr unsigned sleeps_per_review = 256; // About a second.
  if (++sleeps_ % sleeps_per_review == 0 && is_short_of_memory() && !has_warned_.exchange(true))
    report("libfabric", fmt::format("warning: {}, so others may be unable to connect", shortage()));
  engine_.doorbell.wait(ticket, limit);
  return traffic_ != traffic_before;
}

} // namespace weft::progress
