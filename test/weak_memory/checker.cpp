// Runs scenarios under Relacy, which keeps the history of each atomic and finds data races.
//
//   checker                        runs every scenario, and lists the sites that each has reached
//   checker SCENARIO SITE ORDER    runs one scenario, with that order at that site
//
// The exit status is 1 if a run fails, and the events of that run are then printed.
#include "checker.hpp"

#include <relacy/thread_local_ctx.hpp>

#include <relacy/context_base.hpp>
// Relacy replaces operator new to look for leaks, and would take this file's tables for some.
#define is_ctx() is_ctx() && false
#include <relacy/context.hpp>

#include <relacy/atomic.hpp>
#include <relacy/atomic_fence.hpp>
#include <relacy/context_base_impl.hpp>
#include <relacy/stdlib/condition_variable.hpp>
#include <relacy/stdlib/event.hpp>
#include <relacy/stdlib/mutex.hpp>
#include <relacy/stdlib/semaphore.hpp>
#include <relacy/var.hpp>

#include <cstring>
#include <optional>
#include <string_view>
#include <unordered_map>

namespace weak_memory {
namespace {

// Sites

// Relacy's orders are numbered in the same way.
constexpr std::string_view order_names[] = {"relaxed", "consume", "acquire",
                                            "release", "acq_rel", "seq_cst"};
static_assert(static_cast<int>(Order::seq_cst) == rl::mo_seq_cst);

struct Use {
  const char *operation;
  Order order;
};
std::unordered_map<Site, Use> reached;

std::optional<Site> weakened_site;
Order weakened_order = Order::relaxed;

rl::memory_order order_at(Site site, const char *operation, Order written) {
  Use &use = reached[site];
  use = {operation, std::max(use.order, written)};
  return static_cast<rl::memory_order>(site == weakened_site ? weakened_order : written);
}

// The test turns these into files and lines.
rl::debug_info info_of(Site site) {
  return {"call", "site", static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(site))};
}

// Runs

struct DelayedStore {
  Site site;
  Location location;
  Word value;
};

struct Thread {
  const void *stack_top = nullptr;
  const void *sleeps_on = nullptr;
  std::optional<DelayedStore> delayed;
};

const ScenarioRow *current_row = nullptr;
struct Run *current_run = nullptr; // Null unless the scenario's threads are running.

void issue_delayed_store();

struct Run : rl::test_suite<Run, thread_count> {
  void before() {
    current_run = nullptr;
    is_membarrier_forbidden = false;
    scenario.reset(current_row->make());
    current_run = this;
  }
  void thread(unsigned index) {
    threads[index].stack_top = __builtin_frame_address(0);
    scenario->run(index);
    issue_delayed_store();
  }
  void after() {
    current_run = nullptr;
    scenario->finish();
    for (const auto &[address, accesses] : bytes)
      rl::ctx().var_dtor(accesses);
  }

  std::unique_ptr<Scenario> scenario;
  Thread threads[thread_count];
  // An object gets its entry when a thread first uses it, since most of an inbox is never used.
  std::unordered_map<const void *, rl::atomic<Word>> atomics;
  std::unordered_map<const void *, rl::var_data *> bytes;
};

Thread &self() { return current_run->threads[this_thread()]; }

bool passes(const ScenarioRow &row) {
  const auto simulate = rl::run_test<Run, rl::random_scheduler<thread_count>>;
  current_row = &row;
  rl::test_params params;
  params.iteration_count = row.runs;
  params.execution_depth_limit = 200'000;
  rl::ostringstream failed_run;
  if (simulate(params, failed_run, false) == rl::test_result_success)
    return true;

  std::cout << row.name << ": ";
  params.initial_state = failed_run.str();
  params.collect_history = true;
  simulate(params, failed_run, true);
  return false;
}

// Memory

Word latest_at(Location location) {
  Word value = 0;
  std::memcpy(&value, location.address, location.size);
  return value;
}

void set_latest(Location location, Word value) {
  std::memcpy(location.address, &value, location.size);
}

rl::atomic<Word> &history_of(Site site, Location location) {
  note_read(site, location.address, 1); // Its constructor was a plain write.
  const auto [entry, is_new] = current_run->atomics.try_emplace(location.address);
  if (is_new) {
    // However far back another thread reads, it must find the initial value.
    const rl::preemption_disabler alone(rl::ctx());
    for (std::size_t count = 0; count < rl::atomic_history_size; ++count)
      entry->second.store(latest_at(location), rl::mo_relaxed, {"initial value"});
  }
  return entry->second;
}

void store_now(Site site, Location location, Word value, rl::memory_order order) {
  if (current_run)
    history_of(site, location).store(value, order, info_of(site));
  set_latest(location, value);
}

// Relacy keeps each thread's operations in program order, so a signal fence would mean nothing to
// it. Here a relaxed store may be moved below the next load, as a compiler may move it.
void issue_delayed_store() {
  if (!current_run)
    return;
  if (const auto delayed = std::exchange(self().delayed, std::nullopt))
    store_now(delayed->site, delayed->location, delayed->value, rl::mo_relaxed);
}

void note_access(Site site, const void *address, std::size_t size, bool is_write) {
  if (!current_run || (address >= __builtin_frame_address(0) && address < self().stack_top))
    return;
  rl::context &context = rl::ctx();
  for (const char &byte : std::span(static_cast<const char *>(address), size)) {
    rl::var_data *&accesses = current_run->bytes[&byte];
    if (!accesses)
      accesses = context.var_ctor();
    if (!(is_write ? accesses->store(*context.threadx_) : accesses->load(*context.threadx_)))
      context.fail_test(is_write ? "a write" : "a read", rl::test_result_data_race, info_of(site));
  }
}

} // namespace

void expect(bool holds, const char *promise) {
  if (!holds)
    rl::ctx().fail_test(promise, rl::test_result_user_assert_failed, info_of(CALLING_SITE));
}

unsigned random_below(unsigned limit) { return rl::rand(limit); }

int this_thread() { return current_run ? rl::thread_index() : 0; }

void let_others_run() {
  issue_delayed_store();
  rl::ctx().yield(1, info_of(CALLING_SITE));
}

void sleep_on(const void *word) {
  self().sleeps_on = word;
  rl::ctx().park_current_thread(false, false, false, info_of(CALLING_SITE));
}

void wake_sleepers(const void *word) {
  for (int index = 0; index < thread_count; ++index)
    if (Thread &thread = current_run->threads[index]; thread.sleeps_on == word) {
      thread.sleeps_on = nullptr;
      rl::ctx().unpark_thread(index, false, info_of(CALLING_SITE));
    }
}

Word load(Site site, Location location, Order order) {
  const rl::memory_order actual = order_at(site, "load", order);
  if (!current_run)
    return latest_at(location);
  if (const auto &delayed = self().delayed;
      delayed && delayed->location.address == location.address)
    issue_delayed_store();
  const Word value = history_of(site, location).load(actual, info_of(site));
  issue_delayed_store();
  return value;
}

void store(Site site, Location location, Word value, Order order) {
  const rl::memory_order actual = order_at(site, "store", order);
  issue_delayed_store();
  if (current_run && actual == rl::mo_relaxed && random_below(2) == 0)
    self().delayed = {site, location, value};
  else
    store_now(site, location, value, actual);
}

Word update(Site site, Location location, Word (*combine)(Word, Word), Word operand, Order order) {
  const rl::memory_order actual = order_at(site, "update", order);
  if (current_run) {
    issue_delayed_store();
    rl::ctx().sched();
  }
  const rl::preemption_disabler alone(rl::ctx());
  const Word old = latest_at(location);
  rl::atomic<Word> *history = current_run ? &history_of(site, location) : nullptr;
  set_latest(location, combine(old, operand));
  if (history)
    history->exchange(latest_at(location), actual, info_of(site));
  return old;
}

bool compare_exchange(Site site, Location location, Word &expected, Word desired, bool is_weak,
                      Order order) {
  const rl::memory_order actual = order_at(site, "update", order);
  issue_delayed_store();
  bool is_swapped = false;
  if (!current_run)
    is_swapped = std::exchange(expected, latest_at(location)) == latest_at(location);
  else if (rl::atomic<Word> &history = history_of(site, location); is_weak)
    is_swapped = history.compare_exchange_weak(expected, desired, actual, info_of(site));
  else
    is_swapped = history.compare_exchange_strong(expected, desired, actual, info_of(site));
  if (is_swapped)
    set_latest(location, desired);
  return is_swapped;
}

void thread_fence(Site site, Order order) {
  issue_delayed_store();
  if (const rl::memory_order actual = order_at(site, "fence", order); actual != rl::mo_relaxed)
    rl::atomic_thread_fence(actual, info_of(site));
}

void signal_fence(Site site, Order order) {
  if (order_at(site, "fence", order) == rl::mo_seq_cst)
    issue_delayed_store();
}

void system_call(Site site, bool is_barrier) {
  const rl::memory_order actual =
      order_at(site, "barrier", is_barrier ? Order::seq_cst : Order::relaxed);
  if (!current_run)
    return;
  issue_delayed_store();
  rl::ctx().sched();
  if (actual == rl::mo_seq_cst)
    rl::systemwide_fence(info_of(site));
}

void note_read(Site site, const void *address, std::size_t size) {
  note_access(site, address, size, false);
}

void note_write(Site site, const void *address, std::size_t size) {
  note_access(site, address, size, true);
}

} // namespace weak_memory

int main(int argc, char **argv) {
  using namespace weak_memory;
  const bool is_weakened = argc == 4;
  if (is_weakened) {
    weakened_site = reinterpret_cast<Site>(std::stoul(argv[2], nullptr, 0));
    weakened_order = static_cast<Order>(std::ranges::find(order_names, argv[3]) - order_names);
  }
  for (const ScenarioRow &row : scenarios) {
    if (is_weakened && std::string_view(row.name) != argv[1])
      continue;
    if (!passes(row))
      return 1;
    for (const auto &[site, use] : std::exchange(reached, {}))
      std::cout << "reached " << row.name << ' ' << site << ' ' << use.operation << ' '
                << order_names[static_cast<int>(use.order)] << '\n';
  }
}
