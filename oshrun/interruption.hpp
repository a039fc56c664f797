// The ways in which a job is ended from outside.
#pragma once

#include "signal_queue.hpp"

namespace weft::oshrun {

struct Interruption {
  // The statuses are those of timeout(1) and the shell.
  static Interruption by_timeout() { return {SIGTERM, 124, "the job reached its --timeout"}; }
  static Interruption by_signal(int signal) {
    return {signal, 128 + signal, "ending the job on " + describe_signal(signal)};
  }

  int signal; // For the PEs.
  int status;
  std::string reason;
};

} // namespace weft::oshrun
