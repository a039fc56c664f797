#include "signal_queue.hpp"

#include "base/error.hpp"
#include "descriptors.hpp"

#include <cstring>

namespace weft::oshrun {
namespace {

bool is_ignored(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

} // namespace

SignalQueue::SignalQueue() {
  std::signal(SIGCHLD, SIG_DFL); // If it were ignored, the PEs' statuses would be thrown away.

  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal :
       {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT})
    if (!is_ignored(signal)) // As nohup arranges.
      sigaddset(&signals, signal);
  queue_ = Descriptor(
      check_system(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "listen for signals"));

  // A write that fails must return its error.
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, &original_mask_);
}

std::optional<signalfd_siginfo> SignalQueue::next() {
  return read_record<signalfd_siginfo>(queue_);
}

std::string describe_signal(int signal) {
  if (const char *name = sigabbrev_np(signal))
    return fmt::format("signal {} (SIG{}, {})", signal, name, sigdescr_np(signal));
  return fmt::format("signal {}", signal);
}

} // namespace weft::oshrun
