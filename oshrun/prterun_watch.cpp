#include "prterun_watch.hpp"

#include "base/error.hpp"
#include "descriptors.hpp"
#include "hand_off.hpp"
#include "signal_queue.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>

namespace weft::oshrun {
namespace {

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

// The terminal's signals reach the child by themselves, and a second one would cut its clean-up.
bool needs_passing_on(const signalfd_siginfo &signal) {
  return signal.ssi_signo != SIGCHLD &&
         (signal.ssi_code != SI_KERNEL || signal.ssi_signo == SIGHUP);
}

} // namespace

int watch_prterun(Words command) {
  SignalQueue signals;
  const Pipe errors = make_pipe();
  make_nonblocking(errors.reader);

  const pid_t child = check_system(fork(), "start prterun");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(errors.writer.get(), STDERR_FILENO);
    sigprocmask(SIG_SETMASK, &signals.original_mask(), nullptr);
    become(std::move(command));
  }

  ErrorRelay relay;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    pollfd events[] = {{errors.reader.get(), POLLIN, 0}, {signals.descriptor(), POLLIN, 0}};
    poll(events, std::size(events), -1);
    relay.copy_some(errors.reader);
    if (const auto signal = signals.next(); signal && needs_passing_on(*signal))
      kill(child, static_cast<int>(signal->ssi_signo));
  }
  while (relay.copy_some(errors.reader)) {
  }

  if (WIFSIGNALED(status))
    return 128 + WTERMSIG(status);
  return status == 0 && relay.saw_host_lost() ? EXIT_FAILURE : WEXITSTATUS(status);
}

} // namespace weft::oshrun
