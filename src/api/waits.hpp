// Waiting for, and testing, this PE's own variables.
#pragma once

#include "api/common.hpp"
#include "rma/watch.hpp"

namespace weft::api {

using rma::WatchSet;

// Fails if no other PE could ever change these variables.
template <class T>
void check_watchable(Routine routine, const volatile T *variables, std::size_t count) {
  const rma::Paths &paths = running(routine).wiring.paths;
  if (count > 0 && !paths.locate_on(paths.me, variables, bytes_in<T>(count))) [[unlikely]]
    rma::fail_not_symmetric(routine, {"the variable", variables}, bytes_in<T>(count),
                            paths.segments);
  if (is_checked()) [[unlikely]]
    program::passes_words(routine, {"the variable", variables}, sizeof(T), count);
}

// The program has been told that a variable meets its condition, and may rely on its writers.
template <class T>
void note_seen(const volatile T *variable) {
  if (is_checked()) [[unlikely]]
    program::has_seen(variable, sizeof(T));
}

template <class T>
void note_all_seen(const WatchSet<T> &set) {
  for (std::size_t index = 0; is_checked() && index < set.count; ++index)
    if (set.includes(index))
      note_seen(&set.variables[index]);
}

template <class T>
void note_some_seen(const WatchSet<T> &set, const std::size_t *indices, std::size_t count) {
  for (std::size_t index = 0; is_checked() && index < count; ++index)
    note_seen(&set.variables[indices[index]]);
}

// A program that tests in vain usually tests again at once, so give others their turn.
template <class T>
void after_vain_test(Routine routine, const volatile T *variable) {
  diagnose::note_poll(routine, variable, sizeof(T));
  wait_briefly();
}

template <class T>
void after_vain_test(const WatchSet<T> &set) {
  const std::size_t unmet = set.first_unmet(0);
  unmet < set.count ? after_vain_test(set.routine, &set.variables[unmet]) : wait_briefly();
}

// Returns the value that met the condition.
template <class T>
T await(Routine routine, const volatile T *variable, int comparison, T bound) {
  check_watchable(routine, variable, 1);
  T value;
  wait_for_others(
      [&] { return rma::compare(routine, value = rma::load(variable), comparison, bound); },
      [&] { return rma::awaited(routine, variable, comparison, bound); });
  note_seen(variable);
  return value;
}

template <class T>
void wait_until(Routine routine, const volatile T *variable, int comparison, T bound) {
  await(routine, variable, comparison, bound);
}

template <class T>
void wait(Routine routine, const volatile T *variable, T unwanted) {
  await(routine, variable, SHMEM_CMP_NE, unwanted);
}

template <class T>
int test(Routine routine, const volatile T *variable, int comparison, T bound) {
  check_watchable(routine, variable, 1);
  const bool is_met = rma::compare(routine, rma::load(variable), comparison, bound);
  is_met ? note_seen(variable) : after_vain_test(routine, variable);
  return is_met;
}

inline std::uint64_t signal_wait_until(Routine routine, const volatile std::uint64_t *signal,
                                       int comparison, std::uint64_t bound) {
  return await(routine, signal, comparison, bound);
}

inline std::uint64_t signal_fetch(Routine routine, const volatile std::uint64_t *signal) {
  check_watchable(routine, signal, 1);
  after_vain_test(routine, signal); // Programs spin on this.
  const std::uint64_t value = rma::load(signal);
  note_seen(signal);
  return value;
}

// The routines on arrays come in pairs: one bound for all the variables, or a vector of bounds.
template <class T>
WatchSet<T> watch(Routine routine, const volatile T *variables, std::size_t count,
                  const int *excluded, int comparison, std::type_identity_t<const T *> bounds,
                  std::size_t bound_stride = 1) {
  check_watchable(routine, variables, count);
  if (count > 0)
    rma::check_not_null(routine, "cmp_values", bounds);
  return {routine, variables, count, excluded, comparison, bounds, bound_stride};
}

template <class T>
WatchSet<T> watch(Routine routine, const volatile T *variables, std::size_t count,
                  const int *excluded, int comparison, const T &bound) {
  return watch(routine, variables, count, excluded, comparison, &bound, 0);
}

template <class T>
void wait_until_all(auto... arguments) {
  const WatchSet<T> set = watch<T>(arguments...);
  std::size_t met = 0;
  wait_for_others([&] { return (met = set.first_unmet(met)) == set.count; },
                  [&] { return set.explain(met, "all"); });
  note_all_seen(set);
}

template <class T>
std::size_t wait_until_any(auto... arguments) {
  const WatchSet<T> set = watch<T>(arguments...);
  std::size_t index = set.none;
  if (!set.is_empty())
    wait_for_others([&] { return (index = set.any()) != set.none; },
                    [&] { return set.explain(0, "any"); });
  note_some_seen(set, &index, index != set.none);
  return index;
}

template <class T>
std::size_t wait_until_some(Routine routine, const volatile T *variables, std::size_t count,
                            std::size_t *indices, auto... condition) {
  const WatchSet<T> set = watch<T>(routine, variables, count, condition...);
  std::size_t found = 0;
  if (!set.is_empty())
    wait_for_others([&] { return (found = set.some(indices)) > 0; },
                    [&] { return set.explain(0, "any"); });
  note_some_seen(set, indices, found);
  return found;
}

template <class T>
int test_all(auto... arguments) {
  const WatchSet<T> set = watch<T>(arguments...);
  const std::size_t unmet = set.first_unmet(0);
  unmet == set.count ? note_all_seen(set) : after_vain_test(set.routine, &set.variables[unmet]);
  return unmet == set.count;
}

template <class T>
std::size_t test_any(auto... arguments) {
  const WatchSet<T> set = watch<T>(arguments...);
  const std::size_t index = set.any();
  index != set.none ? note_seen(&set.variables[index]) : after_vain_test(set);
  return index;
}

template <class T>
std::size_t test_some(Routine routine, const volatile T *variables, std::size_t count,
                      std::size_t *indices, auto... condition) {
  const WatchSet<T> set = watch<T>(routine, variables, count, condition...);
  const std::size_t found = set.some(indices);
  found > 0 ? note_some_seen(set, indices, found) : after_vain_test(set);
  return found;
}

template <class T>
void wait_until_all_vector(auto... arguments) {
  wait_until_all<T>(arguments...);
}

template <class T>
std::size_t wait_until_any_vector(auto... arguments) {
  return wait_until_any<T>(arguments...);
}

template <class T>
std::size_t wait_until_some_vector(auto... arguments) {
  return wait_until_some<T>(arguments...);
}

template <class T>
int test_all_vector(auto... arguments) {
  return test_all<T>(arguments...);
}

template <class T>
std::size_t test_any_vector(auto... arguments) {
  return test_any<T>(arguments...);
}

template <class T>
std::size_t test_some_vector(auto... arguments) {
  return test_some<T>(arguments...);
}

} // namespace weft::api
