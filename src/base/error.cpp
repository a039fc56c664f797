#include "base/error.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <system_error>

// Null unless the program has gfortran's library, which buffers apart from stdio.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::weak, gnu::visibility("default")]] void _gfortran_flush_i4(const int *unit);

namespace weft {
namespace {

constexpr int no_label = -1;
std::atomic<int> label = no_label;
std::atomic<std::string (*)()> locator = nullptr;

} // namespace

void throw_system_error(std::string_view action) {
  throw Error("cannot {}: {}", action, std::generic_category().message(errno));
}

void label_messages(int pe) { label = pe; }

void locate_failures(std::string (*locate)()) { locator = locate; }

void report(std::string_view subject, std::string_view text) {
  const std::string line = label == no_label
                               ? fmt::format("{}: {}\n", subject, text)
                               : fmt::format("[PE {}] {}: {}\n", label.load(), subject, text);
  // Not through stdio, whose lock another thread of a failing PE may hold.
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
}

void fail_with(std::string_view subject, std::string_view text) {
  using namespace std::chrono_literals;
  exit_within(20s, 1); // A large program's debugging information takes a while to read.
  const auto locate = locator.load();
  const std::string place = locate ? locate() : "";
  exit_within(1s, 1);
  report(fmt::format("{}{}", subject, place), text);
  flush_output();
  _exit(1);
}

void exit_within(std::chrono::seconds limit, int status) {
  static std::atomic<int> final_status;
  final_status = status;
  std::signal(SIGALRM, [](int) { _exit(final_status); });
  sigset_t alarms;
  sigemptyset(&alarms);
  sigaddset(&alarms, SIGALRM);
  pthread_sigmask(SIG_UNBLOCK, &alarms, nullptr);
  alarm(limit.count());
}

void flush_output() {
  std::cout.flush();
  std::clog.flush();
  std::fflush(stdout);
  std::fflush(nullptr);
  if (_gfortran_flush_i4)
    _gfortran_flush_i4(nullptr);
}

} // namespace weft
