#include "processes.hpp"

#include "base/error.hpp"
#include "words.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>

namespace weft::oshrun {
namespace {

// When one end of a pipe closes, the kernel signals the owner of the other. oshrun holds both
// ends, so whichever closes first kills the caller's process group, even if oshrun was itself
// killed. PR_SET_PDEATHSIG would reach only a wrapper script, and not its children.
void hang_group_on(const Pipe &lifeline) {
  for (const int end : {lifeline.reader.get(), lifeline.writer.get()}) {
    fcntl(end, F_SETOWN, -getpid());
    fcntl(end, F_SETSIG, SIGKILL);
    fcntl(end, F_SETFL, O_ASYNC);
  }
}

// A group that is not in the foreground is stopped when it reads its controlling terminal.
// With none, PE 0 can read the terminal as its standard input.
void give_up_controlling_terminal() {
  if (const Descriptor terminal{open("/dev/tty", O_RDONLY | O_NONBLOCK)})
    ioctl(terminal.get(), TIOCNOTTY);
}

} // namespace

Processes::Processes(const sigset_t &signal_mask) : signal_mask_(signal_mask) {
  make_nonblocking(exec_errors_.reader);
  make_nonblocking(exec_errors_.writer);
}

pid_t Processes::add(std::vector<std::string> command, const Environment &environment,
                     const Streams &streams) {
  std::vector<std::string> assignments = environment.assignments();
  std::vector<char *> variables = null_terminated(assignments);
  std::vector<char *> arguments = null_terminated(command);
  Pipe lifeline = make_pipe();

  const pid_t pid = fork();
  if (pid == 0)
    become_pe(arguments.data(), variables.data(), streams, lifeline);
  check_system(pid, fmt::format("start PE {}", processes_.size()));
  setpgid(pid, pid); // Here too, so that the group exists whichever process runs first.
  processes_.push_back({pid, std::move(lifeline)});
  return pid;
}

// The parent has threads, so this makes only system calls.
void Processes::become_pe(char **arguments, char **variables, const Streams &streams,
                          const Pipe &lifeline) {
  setpgid(0, 0);
  hang_group_on(lifeline);
  give_up_controlling_terminal();
  if (!processes_.empty())
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(streams.output.get(), STDOUT_FILENO);
  dup2(streams.error.get(), STDERR_FILENO);

  gate_.writer = {};
  read_record<char>(gate_.reader);

  sigprocmask(SIG_SETMASK, &signal_mask_, nullptr);
  environ = variables; // So that a PATH given by -x is the one searched.
  execvp(arguments[0], arguments);
  write_record(exec_errors_.writer, ExecError{static_cast<int>(processes_.size()), errno});
  _exit(EXIT_FAILURE);
}

std::vector<Exit> Processes::reap() {
  std::vector<Exit> exits;
  int wait_status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &wait_status, WNOHANG)) > 0;) {
    // A shell that execs oshrun may leave it children that are not PEs.
    const auto process = std::ranges::find(processes_, pid, &Process::pid);
    if (process == processes_.end())
      continue;
    process->running = false;
    exits.push_back({static_cast<int>(process - processes_.begin()), wait_status});
  }
  return exits;
}

bool Processes::any_running() const { return std::ranges::any_of(processes_, &Process::running); }

void Processes::signal_all(int signal) {
  for (const Process &process : processes_)
    if (process.running) // The number of a reaped process may since have gone to another.
      killpg(process.pid, signal);
}

void Processes::kill(int pe) {
  Process &process = processes_[pe];
  if (process.running)
    ::kill(process.pid, SIGKILL); // It may have left its group, or not yet have tied its lifeline.
  process.lifeline = {};
}

} // namespace weft::oshrun
