// The signals that oshrun receives, as events to poll for.
#pragma once

#include "base/descriptor.hpp"

#include <sys/signalfd.h>

#include <csignal>
#include <optional>
#include <string>

namespace weft::oshrun {

class SignalQueue {
public:
  // Blocks the signals for good, in this thread and those that it goes on to start.
  SignalQueue();

  int descriptor() const { return queue_.get(); }
  std::optional<signalfd_siginfo> next();

  // The signals that were blocked when oshrun started, which is how the PEs start too.
  const sigset_t &original_mask() const { return original_mask_; }

private:
  sigset_t original_mask_{};
  Descriptor queue_;
};

// "signal 11 (SIGSEGV, Segmentation fault)".
std::string describe_signal(int signal);

} // namespace weft::oshrun
