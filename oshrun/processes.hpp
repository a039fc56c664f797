// The PEs as processes. Each leads a process group, so that what is done to a wrapper script is
// also done to the program that it runs.
#pragma once

#include "descriptors.hpp"
#include "environment.hpp"

#include <csignal>
#include <optional>
#include <string>
#include <vector>

namespace weft::oshrun {

// The ends to which a PE writes its standard output and standard error.
struct Streams {
  Descriptor output;
  Descriptor error;
};

struct Exit {
  int pe;
  int wait_status;
};

// A PE could not run its program.
struct ExecError {
  int pe;
  int error;
};

class Processes {
public:
  explicit Processes(const sigset_t &signal_mask);
  ~Processes() { signal_all(SIGKILL); } // After a failed start, none may pass the opening gate.

  // Forks the next PE, which waits for release(). Until then none can connect to the PMIx server,
  // so none inherits a socket that the server has accepted.
  pid_t add(std::vector<std::string> command, const Environment &environment,
            const Streams &streams);
  void release() { gate_ = {}; }

  // It is known by the time that the PE ends.
  std::optional<ExecError> exec_error() { return read_record<ExecError>(exec_errors_.reader); }

  // Collects the PEs that have ended since the last call.
  std::vector<Exit> reap();
  bool any_running() const;

  void signal_all(int signal);

  // Kills what is left of a PE's process group. So does the end of oshrun, however it comes.
  void kill(int pe);

private:
  struct Process {
    pid_t pid;
    Pipe lifeline;
    bool running = true;
  };

  [[noreturn]] void become_pe(char **arguments, char **variables, const Streams &streams,
                              const Pipe &lifeline);

  sigset_t signal_mask_;
  Pipe gate_ = make_pipe();
  Pipe exec_errors_ = make_pipe();
  std::vector<Process> processes_;
};

} // namespace weft::oshrun
