// A signal handler runs unwatched. The hooks allocate and lock, and it may have interrupted either.
#include "hooks/watched_thread.hpp"

#include <atomic>
#include <csignal>

using namespace weft::hooks;

namespace {

constinit std::array<std::atomic<sighandler_t>, NSIG> handlers{};

// A handler that takes only the number ignores the rest.
void run_handler(int number, siginfo_t *details, void *context) {
  const Unwatched unwatched;
  const auto handler = reinterpret_cast<void (*)()>(handlers[number].load());
  reinterpret_cast<decltype(&run_handler)>(handler)(number, details, context);
}

// `install` sets a handler and returns the one before, as this does.
sighandler_t divert(int number, sighandler_t handler, auto install) {
  if (!is_checking() || number <= 0 || number >= NSIG)
    return install(handler);
  const auto ours = reinterpret_cast<sighandler_t>(reinterpret_cast<void (*)()>(run_handler));
  const bool is_function = handler != SIG_DFL && handler != SIG_IGN && handler != ours;
  const sighandler_t programs =
      is_function ? handlers[number].exchange(handler) : handlers[number].load();
  const sighandler_t before = install(is_function ? ours : handler);
  return before == ours ? programs : before;
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
WEFT_HOOK sighandler_t __wrap_signal(int number, sighandler_t handler) {
  return divert(number, handler, [&](sighandler_t chosen) { return signal(number, chosen); });
}
// What signal() is in strict C.
WEFT_HOOK sighandler_t __wrap___sysv_signal(int number, sighandler_t handler) {
  return divert(number, handler, [&](sighandler_t chosen) { return sysv_signal(number, chosen); });
}

WEFT_HOOK int __wrap_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  struct sigaction wanted {};
  struct sigaction before {};
  if (action)
    wanted = *action;
  int result = 0;
  const sighandler_t previous = divert(number, wanted.sa_handler, [&](sighandler_t chosen) {
    wanted.sa_handler = chosen;
    result = sigaction(number, action ? &wanted : nullptr, &before);
    return before.sa_handler;
  });
  before.sa_handler = previous;
  if (old && result == 0)
    *old = before;
  return result;
}
// NOLINTEND(bugprone-reserved-identifier)
