#include "descriptors.hpp"

#include "base/error.hpp"

#include <fcntl.h>
#include <pty.h>
#include <sys/resource.h>

namespace weft::oshrun {

Pipe make_pipe() {
  int ends[2];
  check_system(pipe2(ends, O_CLOEXEC), "make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Pipe make_pipe_like(int model) {
  termios mode{};
  if (tcgetattr(model, &mode) < 0)
    return make_pipe();
  mode.c_oflag &= ~OPOST; // The real terminal translates line ends.
  winsize size{};
  ioctl(model, TIOCGWINSZ, &size);

  int ends[2];
  check_system(openpty(&ends[0], &ends[1], nullptr, &mode, &size), "open a terminal for a PE");
  for (const int end : ends)
    fcntl(end, F_SETFD, FD_CLOEXEC);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

void make_nonblocking(const Descriptor &descriptor) {
  check_system(fcntl(descriptor.get(), F_SETFL, O_NONBLOCK), "make a pipe non-blocking");
}

void open_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(stream, F_GETFD) < 0)
      check_system(open("/dev/null", O_RDWR), "open /dev/null");
}

void reserve_descriptors(int pes) {
  constexpr rlim_t for_each_pe = 5; // Two output streams, a lifeline's two ends, a PMIx socket.
  constexpr rlim_t for_oshrun = 64;
  const rlim_t needed = for_oshrun + for_each_pe * pes;

  rlimit limit{};
  check_system(getrlimit(RLIMIT_NOFILE, &limit), "read the limit on open files");
  const rlimit raised{std::max(limit.rlim_cur, needed), std::max(limit.rlim_max, needed)};
  if (setrlimit(RLIMIT_NOFILE, &raised) < 0)
    throw Error("{} PEs need {} open files, but the limit (ulimit -Hn) is {}", pes, needed,
                limit.rlim_max);
}

} // namespace weft::oshrun
