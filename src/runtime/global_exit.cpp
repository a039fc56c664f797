#include "runtime/global_exit.hpp"

#include "base/shortage.hpp"
#include "base/signals.hpp"
#include "base/thread_sanitizer.hpp"

#include <thread>

namespace weft::runtime {
namespace {

using namespace std::chrono_literals;

enum Stage : std::uint32_t { unasked = 0, asked, leading };
enum class ExitMessage : std::uint8_t { request, answer };
constexpr am::UrgentKind exit_message("global exit");

constexpr std::size_t fan_out = 8;
constexpr auto patience = 1200ms;
constexpr auto patience_with_relays = 300ms;

bool move_on(memory::ExitSigns &signs, Stage next) {
  std::uint32_t expected = unasked;
  if (!signs.stage.compare_exchange_strong(expected, next))
    return false;
  ring_control_thread(signs);
  return true;
}

// Set on the leading thread while it runs the program's exit handlers.
thread_local std::optional<int> leading_with;

[[noreturn]] void skip_other_handlers() {
  flush_output();
  thread_sanitizer::before_exit();
  _exit(leading_with.value_or(0));
}

} // namespace

GlobalExit::GlobalExit(Wiring &wiring, LastWrites &last_writes)
    : wiring_(wiring), last_writes_(last_writes), own_(wiring.host.own().exit_signs()) {
  wiring.messenger.add_handler(exit_message,
                               [this](WorldPe from, Bytes message) { on_message(from, message); });
  start_thread("weft-control", [this] { follow_when_asked(); }).detach();
}

void GlobalExit::learn_hosts(std::span<const WorldPe> leaders) {
  std::vector<WorldPe> relays;
  for (int pe = 0; pe < std::ssize(leaders); ++pe)
    if (leaders[pe] == WorldPe(pe))
      relays.push_back(WorldPe(pe));
  const std::size_t own = std::ranges::find(relays, wiring_.job.me()) - relays.begin();
  if (own > 0 && own < relays.size())
    links_.emplace_back(relays[(own - 1) / fan_out]);
  for (std::size_t child = own * fan_out + 1;
       child < std::min(relays.size(), (own + 1) * fan_out + 1); ++child)
    links_.emplace_back(relays[child]);
  for (const Link &link : links_)
    last_writes_.add_link(link.relay);
  knows_hosts_ = true;
}

bool GlobalExit::is_in_exit_handler() { return leading_with.has_value(); }

void GlobalExit::abandon_caller() {
  thread_sanitizer::before_exit();
  if (leading_with)
    std::exit(*leading_with); // Called from a handler, glibc's goes on with the next one.
  for (;;)                    // Some other thread is ending this PE.
    pause();
}

void GlobalExit::lead(int status) {
  if (leading_with)
    abandon_caller();
  const bool under_oshrun = wiring_.job.notify(LauncherNotice::Event::global_exit, status);
  if (!move_on(own_, leading))
    abandon_caller();
  own_.has_flushed = true; // Nobody need wait for it.

  ask_neighbours();
  const memory::ExitSigns &relay = wiring_.host.memory_at(0).exit_signs();
  const bool have_all_flushed = wait_at_most(patience, [&] {
    return wiring_.network ? relay.has_job_flushed.load() : has_host_flushed();
  });
  // The bypass needs the launcher and the fabric, which this PE's exit closes.
  is_leader_leaving_ = true;
  wait_at_most(patience, [&] { return !is_bypassing_; });
  if (!have_all_flushed && !under_oshrun) {
    flush_output();
    wiring_.job.abort(status);
  }
  leading_with = status;
  abandon_long_waits(skip_other_handlers); // A handler may wait for PEs that are gone.
  thread_sanitizer::before_exit();
  std::exit(status);
}

void GlobalExit::ask_neighbours() {
  if (wiring_.fabric)
    wiring_.fabric->expect_departures(true);
  for (std::size_t index = 0; index < wiring_.host.neighbours().size(); ++index)
    move_on(wiring_.host.memory_at(index).exit_signs(), asked);
}

bool GlobalExit::has_host_flushed() const {
  for (std::size_t index = 0; index < wiring_.host.neighbours().size(); ++index)
    if (!wiring_.host.memory_at(index).exit_signs().has_flushed)
      return false;
  return true;
}

void GlobalExit::on_message(WorldPe from, Bytes message) {
  wiring_.fabric->expect_departures(true);
  move_on(own_, asked);
  if (take<ExitMessage>(message) == ExitMessage::answer && knows_hosts_)
    for (Link &link : links_)
      if (link.relay == from)
        link.has_answered = true;
}

void GlobalExit::pass_on_request() {
  ask_neighbours();
  for (const Link &link : links_)
    wiring_.messenger.send(link.relay, exit_message, bytes_of(ExitMessage::request));
}

// Sends the answers that have become due. Returns whether the whole job has flushed.
bool GlobalExit::answer_links() {
  if (!has_host_flushed())
    return false;
  fabric::Network &network = *wiring_.network;
  std::vector<const Link *> silent;
  for (const Link &link : links_)
    if (!link.has_answered)
      silent.push_back(&link);
  for (Link &link : links_)
    if ((silent.empty() || silent == std::vector<const Link *>{&link}) &&
        !std::exchange(link.is_answered, true)) {
      wiring_.messenger.send(link.relay, exit_message, bytes_of(ExitMessage::answer));
      network.stream_to(link.relay).ask_for_acknowledgement();
    }
  return silent.empty();
}

void GlobalExit::relay_answers() {
  fabric::Network &network = *wiring_.network;
  own_.has_job_flushed = wait_at_most(patience, [&] { return answer_links(); });

  // An answer that is still on its way would die with this PE.
  wait_at_most(200ms, [&] {
    network.poll(network.transport());
    return std::ranges::all_of(
        links_, [&](const Link &link) { return network.stream_to(link.relay).is_idle(); });
  });
  network.poll(network.transport());
}

void GlobalExit::bypass_late_relays(bool relays) {
  memory::ExitSigns &relay = wiring_.host.memory_at(0).exit_signs();
  const auto has_job_flushed = [&] {
    return relays ? answer_links() : relay.has_job_flushed.load();
  };
  if (wait_at_most(patience_with_relays, has_job_flushed) || relay.is_bypassed.exchange(true))
    return;
  is_bypassing_ = true;
  for (int pe = 0; pe < wiring_.job.size() && !is_leader_leaving_; ++pe)
    if (!wiring_.host.index_of(WorldPe(pe)))
      wiring_.messenger.send(WorldPe(pe), exit_message, bytes_of(ExitMessage::request));
  is_bypassing_ = false;
}

void GlobalExit::follow_when_asked() {
  for (std::uint32_t rung = own_.bell; own_.stage == unasked; rung = own_.bell) {
    last_writes_.advance();
    await_ring(own_, rung);
  }
  make_room_for_last_output();
  const bool relays = wiring_.network && wiring_.host.own_index() == 0 && knows_hosts_;
  if (own_.stage != leading)
    exit_within(relays ? 2s : 1s, 0);
  if (relays) // Before the flush, which a thread that is reading its input would block.
    pass_on_request();
  if (own_.stage == leading && wiring_.network)
    bypass_late_relays(relays);
  if (own_.stage == leading)
    return relays ? relay_answers() : void();

  if (wiring_.fabric)
    wiring_.fabric->expect_departures(true);
  flush_output();
  own_.has_flushed = true;
  if (relays)
    relay_answers();

  // Leaving first would get the leader killed. The launcher ends this wait, or exit_within does.
  while (!wiring_.job.can_disconnect())
    pause();
  wiring_.job.disconnect();
  thread_sanitizer::before_exit();
  _exit(0);
}

} // namespace weft::runtime
