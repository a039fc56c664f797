#include "runtime/global_exit.hpp"

#include "base/signals.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <thread>

namespace weft::runtime {
namespace {

using namespace std::chrono_literals;

// A PE's stage lies in memory that its neighbours map. `done` also marks a leader: it needs no
// asking, and nobody need wait for it.
enum Stage : std::uint32_t { unasked = 0, asked, done };
enum class Message : std::uint8_t { request, answer };

constexpr auto patience = 1200ms;

// Not std::atomic's wait and notify, which work only within a process.
void futex(std::atomic<std::uint32_t> &word, int operation, std::uint32_t value) {
  syscall(SYS_futex, &word, operation, value, nullptr, nullptr, 0);
}

bool move_on(std::atomic<std::uint32_t> &stage, Stage next) {
  std::uint32_t expected = unasked;
  return stage.compare_exchange_strong(expected, next);
}

void ask(std::atomic<std::uint32_t> &stage) {
  if (move_on(stage, asked))
    futex(stage, FUTEX_WAKE, 1);
}

// Set on the leading thread while it runs the program's exit handlers.
thread_local std::optional<int> leading_with;

[[noreturn]] void skip_other_handlers() {
  flush_output();
  _exit(leading_with.value_or(0));
}

} // namespace

GlobalExit::GlobalExit(Wiring &wiring)
    : wiring_(wiring), stage_(wiring.host.own().life_signs().exit_stage) {
  if (wiring.fabric)
    wiring.fabric->subscribe(fabric::Topic::global_exit,
                             [this](WorldPe from, Bytes message) { on_message(from, message); });
  start_thread("weft-control", [this] { follow_when_asked(); }).detach();
}

void GlobalExit::abandon_caller() {
  if (leading_with)
    std::exit(*leading_with); // Called from a handler, glibc's goes on with the next one.
  for (;;)                    // Some other thread is ending this PE.
    pause();
}

void GlobalExit::lead(int status) {
  if (leading_with)
    abandon_caller();
  const bool under_oshrun = wiring_.job.notify(LauncherNotice::Event::global_exit, status);
  if (!move_on(stage_, done))
    abandon_caller();

  if (!end_the_others() && !under_oshrun) {
    flush_output();
    wiring_.job.abort(status);
  }
  leading_with = status;
  abandon_long_waits(skip_other_handlers); // A handler may wait for PEs that are gone.
  std::exit(status);
}

// Returns whether all have flushed their output.
bool GlobalExit::end_the_others() {
  if (wiring_.fabric)
    wiring_.fabric->expect_departures(true);
  std::vector<std::atomic<std::uint32_t> *> stages;
  for (std::size_t index = 0; index < wiring_.host.neighbours().size(); ++index)
    ask(*stages.emplace_back(&wiring_.host.memory_at(index).life_signs().exit_stage));
  for (int pe = 0; pe < wiring_.job.size(); ++pe)
    if (!wiring_.host.index_of(WorldPe(pe)))
      wiring_.fabric->send(WorldPe(pe), fabric::Topic::global_exit, bytes_of(Message::request));

  return wait_at_most(patience, [&] {
    const auto is_done = [](const auto *stage) { return *stage == done; };
    return answers_ + std::ranges::count_if(stages, is_done) == wiring_.job.size();
  });
}

void GlobalExit::on_message(WorldPe from, Bytes message) {
  if (take<Message>(message) == Message::answer) {
    ++answers_;
    return;
  }
  wiring_.fabric->expect_departures(true);
  int nobody = no_leader;
  if (stage_ == unasked && remote_leader_.compare_exchange_strong(nobody, number(from)))
    ask(stage_);
  else
    answer(from, nullptr);
}

void GlobalExit::answer(WorldPe leader, fabric::Pending *delivered) {
  wiring_.fabric->send(leader, fabric::Topic::global_exit, bytes_of(Message::answer), {},
                       delivered);
}

void GlobalExit::follow_when_asked() {
  for (std::uint32_t stage = 0; (stage = stage_) != asked;)
    futex(stage_, FUTEX_WAIT, stage);

  exit_within(1s, 0);
  if (wiring_.fabric)
    wiring_.fabric->expect_departures(true);
  flush_output();
  stage_ = done;
  if (fabric::Pending delivered; remote_leader_ != no_leader) {
    answer(WorldPe(remote_leader_.load()), &delivered);
    wait_at_most(200ms, [&] { return delivered.is_done(); });
  }
  // Leaving first would get the leader killed. The launcher ends this wait, or exit_within does.
  while (!wiring_.job.can_disconnect())
    pause();
  wiring_.job.disconnect();
  _exit(0);
}

} // namespace weft::runtime
