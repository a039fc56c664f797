// Each thread walks its own stack in the signal's handler, and the watch thread puts the
// answers into words, which a handler cannot safely do. The handler then lingers: the signal has
// cut short any sleep of the program's, and if this PE ran on, it would move the others.
#include "diagnose/whereabouts.hpp"

#include "base/text.hpp"
#include "base/threads.hpp"
#include "base/watch_thread.hpp"
#include "diagnose/stack.hpp"
#include "job/oshrun_link.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <set>

namespace weft::diagnose {
namespace {

using namespace std::chrono_literals;

constexpr auto lingering = 3s;
constexpr auto patience = 500ms;

struct Answer {
  std::atomic<pid_t> thread; // Stored last.
  Stack stack;
};

struct {
  pid_t process;
  std::atomic<bool> is_asked;
  std::atomic<unsigned> answers_begun;
  std::array<Answer, 256> answers; // A ring.
} shared;

void on_signal(int, siginfo_t *signal, void *) {
  if (getpid() != shared.process) // A forked child is not a PE.
    return;
  const int programs_errno = errno;
  Answer &answer = shared.answers[shared.answers_begun++ % shared.answers.size()];
  answer.stack = Stack::here();
  answer.thread = gettid();
  if (signal->si_code != SI_TKILL || signal->si_pid != shared.process) {
    shared.is_asked = true;
    wake_watch_thread();
  }
  poll(nullptr, 0, lingering / 1ms); // The signal that ends the job ends this too.
  answer.thread = 0;
  errno = programs_errno;
}

const Stack *stack_of(pid_t thread) {
  const auto found = std::ranges::find_if(
      shared.answers, [&](const Answer &answer) { return answer.thread == thread; });
  return found == shared.answers.end() ? nullptr : &found->stack;
}

std::string describe_running(const Stack *stack) {
  if (!stack)
    return "a thread does not answer; it may have blocked SIGURG";
  if (const auto routine = stack->routine())
    return fmt::format("in {}{}", *routine, at(stack->program_site()));
  return "outside the library" + at(stack->program_site());
}

std::vector<std::string> find_threads(const Stalls &stalls) try {
  std::set<std::string> places;
  std::vector<pid_t> running;
  for (const pid_t thread : program_threads())
    if (auto stall = stalls.describe(thread))
      places.insert(*std::move(stall));
    else if (stack_of(thread) || tgkill(shared.process, thread, whereabouts_signal) == 0)
      running.push_back(thread);

  for (const auto deadline = Clock::now() + patience;
       !std::ranges::all_of(running, stack_of) && Clock::now() < deadline;)
    sleep_for(1ms);
  for (const pid_t thread : running)
    places.insert(describe_running(stack_of(thread)));
  return {places.begin(), places.end()};
} catch (const std::exception &error) {
  return {error.what()};
}

class Answerer final : public Watch {
public:
  explicit Answerer(const Stalls &stalls) : stalls_(stalls) {}

  std::optional<Clock::time_point> before_sleep(std::vector<pollfd> &) override { return {}; }

  void after_sleep(std::span<const pollfd>) override {
    if (!shared.is_asked.exchange(false))
      return;
    const std::vector<std::string> places = find_threads(stalls_);
    if (!job::notify_oshrun(LauncherNotice::Event::whereabouts, 0, join(places, "\n")))
      for (const std::string &place : places)
        report("whereabouts", place);
  }

private:
  const Stalls &stalls_;
};

} // namespace

void answer_whereabouts(const Stalls &stalls) {
  struct sigaction action {};
  sigaction(whereabouts_signal, nullptr, &action);
  if (action.sa_handler != SIG_DFL)
    return;
  shared.process = getpid();
  add_watch(*new Answerer(stalls));
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(whereabouts_signal, &action, nullptr);
}

} // namespace weft::diagnose
