// What the scenarios, the stand-in for std::atomic and the model of the kernel need of the checker.
//
// A scenario has three threads, and is run many times. Each run has its own fixed seed, which picks
// the thread that goes next, and the value that a load reads among those that C++ allows.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

namespace weak_memory {

inline constexpr int thread_count = 3;

// The constructor and finish() run alone, as thread 0, and their accesses are not checked.
struct Scenario {
  virtual ~Scenario() = default;
  virtual void run(int thread) = 0;
  virtual void finish() {}
};

struct ScenarioRow {
  const char *name;
  unsigned runs;
  Scenario *(*make)();
};
extern const std::span<const ScenarioRow> scenarios;

void expect(bool holds, const char *promise);
unsigned random_below(unsigned limit);
int this_thread();

// A thread that spins must call this. It will not read again the old values that it has seen.
void let_others_run();
// Until wake_sleepers() for the same word. Neither orders any access.
void sleep_on(const void *word);
void wake_sleepers(const void *word);

// The address to which an operation returns. The test asks for one site to be weakened.
using Site = const void *;
#define CALLING_SITE __builtin_return_address(0)

using Order = std::memory_order;
using Word = std::uint64_t;

// An atomic object. Its bytes always hold its latest value.
struct Location {
  void *address;
  std::size_t size;
};

Word load(Site site, Location location, Order order);
void store(Site site, Location location, Word value, Order order);
Word update(Site site, Location location, Word (*combine)(Word old, Word operand), Word operand,
            Order order);
bool compare_exchange(Site site, Location location, Word &expected, Word desired, bool is_weak,
                      Order order);
void thread_fence(Site site, Order order);
void signal_fence(Site site, Order order);

// Another thread may run here. A call that `is_barrier` acts as a full fence on every thread.
void system_call(Site site, bool is_barrier);
// While this is set, membarrier fails, as it does under a seccomp filter.
inline bool is_membarrier_forbidden = false;

// These two fail the run if the access is a data race.
void note_read(Site site, const void *address, std::size_t size);
void note_write(Site site, const void *address, std::size_t size);

} // namespace weak_memory
