#include "diagnose/polls.hpp"

#include "diagnose/stack.hpp"

#include <pthread.h>

#include <ctime>
#include <utility>

namespace weft::diagnose {
namespace {

using namespace std::chrono_literals;

// Finding the caller takes microseconds, so polls are only sampled.
constexpr auto sample_interval = 100ms;
constexpr auto longest_pause = 1500ms;

constinit thread_local struct Polling {
  const volatile void *last_word;
  std::chrono::nanoseconds sampled;
  std::optional<Poll> poll;
} polling{};

// A signal handler goes through this, since a thread's first use of `polling` may allocate.
const pthread_key_t polling_key = [] {
  pthread_key_t key{};
  pthread_key_create(&key, nullptr);
  return key;
}();

std::chrono::nanoseconds coarse_time() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1s + now.tv_nsec * 1ns;
}

} // namespace

void note_poll(Routine routine, const volatile void *variable, std::size_t size, int pe) {
  // Atomics that fetch from one word after another are work, and must not pay for the clock.
  if (pe != Poll::own_pe && std::exchange(polling.last_word, variable) != variable)
    return;
  const auto now = coarse_time(), pause = now - polling.sampled;
  if (pause < sample_interval)
    return;
  polling.poll = pause < longest_pause
                     ? std::optional(Poll{routine, variable, size, pe, site_of_caller()})
                     : std::nullopt;
  polling.sampled = now;
  pthread_setspecific(polling_key, &polling);
}

std::optional<Poll> current_poll() {
  const auto *own = static_cast<const Polling *>(pthread_getspecific(polling_key));
  return own && coarse_time() - own->sampled < longest_pause ? own->poll : std::nullopt;
}

} // namespace weft::diagnose
