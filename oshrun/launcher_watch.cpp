#include "launcher_watch.hpp"

#include "base/error.hpp"
#include "base/launcher_notice.hpp"
#include "deadline.hpp"
#include "descriptors.hpp"
#include "interruption.hpp"
#include "payload.hpp"
#include "signal_queue.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>

namespace weft::oshrun {
namespace {

using namespace std::chrono_literals;
using Dialect = Launcher::Dialect;

constexpr auto time_to_answer = 2500ms; // A PE that has answered stays put for 3 s.
constexpr auto time_to_end = 10s;

// prterun 3.0 exits with status 0 after it has lost a host. Only this message shows the failure.
constexpr std::string_view host_lost = "PRTE has lost communication with a remote daemon";

class ErrorRelay {
public:
  bool saw_host_lost() const { return saw_host_lost_; }

  // Returns whether there was anything to copy.
  bool copy_some(const Descriptor &from) {
    std::array<char, 65536> buffer{};
    const ssize_t size = read(from.get(), buffer.data(), buffer.size());
    if (size <= 0)
      return false;
    std::fwrite(buffer.data(), 1, size, stderr);
    recent_.append(buffer.data(), size);
    saw_host_lost_ |= recent_.find(host_lost) != std::string::npos;
    recent_.erase(0, recent_.size() - std::min(recent_.size(), host_lost.size()));
    return true;
  }

private:
  std::string recent_; // The message may arrive in pieces.
  bool saw_host_lost_ = false;
};

class Watch {
public:
  Watch(const HandOff &hand_off, const Options &options)
      : dialect_(hand_off.dialect), grace_(options.grace),
        timeout_(deadline_after(options.timeout)) {
    make_nonblocking(errors_.reader);
    if ((child_ = check_system(fork(), "start the launcher")) == 0)
      become_launcher(hand_off.command);
  }

  int run() {
    int status = 0;
    while (waitpid(child_, &status, WNOHANG) == 0)
      handle_events();
    while (relay_.copy_some(errors_.reader)) {
    }

    if (interruption_)
      return interruption_->status;
    if (WIFSIGNALED(status))
      return 128 + WTERMSIG(status);
    return status == 0 && relay_.saw_host_lost() ? EXIT_FAILURE : WEXITSTATUS(status);
  }

private:
  // The terminal's SIGQUIT must not end the launcher before the PEs have answered. srun waits for
  // it even if it is ignored, and so must leave the terminal.
  [[noreturn]] void become_launcher(Words command) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    std::signal(SIGQUIT, SIG_IGN);
    if (dialect_ == Dialect::slurm) {
      if (const pid_t reader = tcgetpgrp(STDIN_FILENO); reader >= 0 && reader != getpgrp())
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO); // It is in the background.
      setsid();
    }
    if (dialect_ == Dialect::prrte)
      dup2(errors_.writer.get(), STDERR_FILENO);
    sigprocmask(SIG_SETMASK, &signals_.original_mask(), nullptr);
    execvp(command.front().c_str(), null_terminated(command).data());
    throw_system_error("run " + command.front());
  }

  void handle_events() {
    pollfd events[] = {{errors_.reader.get(), POLLIN, 0}, {signals_.descriptor(), POLLIN, 0}};
    poll_until(events, std::min(timeout_, next_step_));
    relay_.copy_some(errors_.reader);
    if (const auto signal = signals_.next())
      on_signal(*signal);

    if (Clock::now() >= timeout_)
      interrupt(Interruption::by_timeout(), true);
    if (Clock::now() >= next_step_)
      take_next_step();
  }

  // Every launcher kills its PEs within a second of its own SIGTERM, so theirs must go first.
  void take_next_step() {
    if (grace_) {
      signal_pes(dialect_ == Dialect::slurm ? SIGTERM : relayed_as_sigterm);
      next_step_ = deadline_after(std::exchange(grace_, std::nullopt));
    } else {
      kill(child_, std::exchange(next_signal_, SIGKILL));
      next_step_ = Clock::now() + time_to_end;
    }
  }

  void on_signal(const signalfd_siginfo &signal) {
    const auto number = static_cast<int>(signal.ssi_signo);
    // The terminal's signals reach the child by themselves, and a second would cut its clean-up.
    const bool has_reached_child =
        signal.ssi_code == SI_KERNEL && number != SIGHUP && dialect_ != Dialect::slurm;
    if (number == SIGQUIT)
      interrupt(Interruption::by_signal(number), true);
    else if (number == SIGTERM && has_grace_)
      interrupt(Interruption::by_signal(number), false);
    else if (number != SIGCHLD && !has_reached_child)
      kill(child_, number == SIGTSTP && dialect_ == Dialect::slurm ? SIGSTOP : number);
    if (number == SIGTSTP)
      raise(SIGSTOP);
  }

  void interrupt(const Interruption &interruption, bool asks_whereabouts) {
    timeout_ = never;
    if (interruption_)
      return;
    interruption_ = interruption;
    report("oshrun", interruption.reason);
    if (asks_whereabouts)
      signal_pes(whereabouts_signal);
    next_step_ = Clock::now() + (asks_whereabouts ? time_to_answer : 0ms);
  }

  // srun does not pass the signal on, but Slurm knows its step by its host and process.
  void signal_pes(int signal) const {
    if (dialect_ != Dialect::slurm) {
      kill(child_, signal);
      return;
    }
    output_of(fmt::format(
        R"sh(timeout -s KILL 5 scontrol -o show step | sed -nE "s/^StepId=([^ ]*) .*SrunHost:Pid=$(hostname -s)[^:]*:{}( .*|$)/\1/p" |)sh"
        " xargs -r timeout -s KILL 5 scancel --signal={}",
        child_, signal));
  }

  const Dialect dialect_;
  std::optional<std::chrono::duration<double>> grace_; // Until it has begun.
  const bool has_grace_ = grace_.has_value();
  Deadline timeout_;
  SignalQueue signals_;
  const Pipe errors_ = make_pipe();
  ErrorRelay relay_;
  pid_t child_ = 0;

  std::optional<Interruption> interruption_;
  Deadline next_step_ = never;
  int next_signal_ = SIGTERM;
};

} // namespace

int watch_launcher(const HandOff &hand_off, const Options &options) {
  return Watch(hand_off, options).run();
}

} // namespace weft::oshrun
