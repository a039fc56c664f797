#include "runtime/last_writes.hpp"

#include <csignal>

namespace weft::runtime {
namespace {

enum WaveIndex : std::uint8_t { announcing_wave, storing_wave };

// A handler runs with its own signal blocked.
bool may_be_in_signal_handler() {
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  for (int signal = 1; signal < SIGSYS; ++signal)
    if (struct sigaction action{}; sigismember(&blocked, signal) == 1 &&
                                   sigaction(signal, nullptr, &action) == 0 &&
                                   action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
      return true;
  return false;
}

} // namespace

LastWrites::LastWrites(Wiring &wiring, Files &files)
    : wiring_(wiring), announcing_(wiring, announcing_wave, [] { return true; }),
      storing_(wiring, storing_wave, [&files] { return files.settle_all(); }) {
  wiring.messenger.add_handler(Wave::kind, [this](WorldPe from, Bytes bytes) {
    if (const auto message = take<Wave::Message>(bytes))
      (message->wave == announcing_wave ? announcing_ : storing_).on_message(from, *message);
  });
}

void LastWrites::add_link(WorldPe relay) {
  announcing_.add_link(relay);
  storing_.add_link(relay);
}

void LastWrites::advance() {
  announcing_.advance();
  storing_.advance();
}

void LastWrites::announce(const Team &team) {
  has_opened_file_ = true;
  if (team.rank != 0 || team.members.size() == wiring_.job.size() || announcing_.is_over())
    return;
  announcing_.ask();
  wait_until([&] { return announcing_.is_over(); });
}

int LastWrites::store(int status) {
  using namespace std::chrono_literals;
  if (!has_opened_file_ && !announcing_.has_reached_this_pe())
    return status;
  storing_.ask();
  const auto is_over = [&] { return storing_.is_over() || is_job_ending(); };
  // The code that a signal has interrupted may hold a lock that storing needs, and never resumes.
  if (!may_be_in_signal_handler())
    wait_until(is_over);
  else if (!wait_at_most(10s, is_over))
    report("unclosed file", "writes may be lost, since a signal handler has ended the job");
  return status == 0 && (!is_over() || storing_.has_failed()) ? EXIT_FAILURE : status;
}

} // namespace weft::runtime
