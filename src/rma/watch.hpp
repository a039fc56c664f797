// Tests of this PE's own variables, which others update.
#pragma once

#include "base/stall.hpp"
#include "rma/bad_address.hpp"

#include <weft/constants.h>

#include <cstddef>
#include <cstdint>

namespace weft::rma {

// Acquire: what the writer stored before its fence is visible once its update is.
template <class T>
T load(const volatile T *variable) {
  return __atomic_load_n(variable, __ATOMIC_ACQUIRE);
}

template <class T>
bool compare(Routine routine, T value, int comparison, T bound) {
  switch (comparison) {
  case SHMEM_CMP_EQ: return value == bound;
  case SHMEM_CMP_NE: return value != bound;
  case SHMEM_CMP_GT: return value > bound;
  case SHMEM_CMP_GE: return value >= bound;
  case SHMEM_CMP_LT: return value < bound;
  case SHMEM_CMP_LE: return value <= bound;
  default: fail(routine, "cmp is {}, which is not one of the SHMEM_CMP_ constants", +comparison);
  }
}

// `comparison` has passed compare().
template <class T>
[[gnu::cold, gnu::noinline]] Awaited awaited(Routine routine, const volatile T *variable,
                                             int comparison, T bound) {
  static_assert(SHMEM_CMP_EQ == 1 && SHMEM_CMP_LE == 6);
  constexpr const char *signs[] = {"==", "!=", ">", ">=", "<", "<="};
  return {routine, "until ", variable, sizeof(T),
          fmt::format(" {} {}; its value is {}", signs[comparison - 1], bound, load(variable))};
}

// An array of variables, less those that `excluded` marks, each with a condition.
template <class T>
struct WatchSet {
  static constexpr std::size_t none = SIZE_MAX;

  Routine routine;
  const volatile T *variables;
  std::size_t count;
  const int *excluded;
  int comparison;
  const T *bounds;
  std::size_t bound_stride; // 0 where all share one bound.

  bool includes(std::size_t i) const { return !excluded || excluded[i] == 0; }
  bool holds(std::size_t i) const {
    return compare(routine, load(&variables[i]), comparison, bounds[i * bound_stride]);
  }

  bool is_empty() const {
    for (std::size_t i = 0; i < count; ++i)
      if (includes(i))
        return false;
    return true;
  }

  // The first variable from `start` on whose condition is false, or `count`.
  std::size_t first_unmet(std::size_t start) const {
    while (start < count && (!includes(start) || holds(start)))
      ++start;
    return start;
  }

  // Repeated calls must come to every variable whose condition holds. A start that moves in turn
  // could fall into step with calls on other arrays, so it is drawn at random.
  std::size_t any() const {
    static thread_local std::uint64_t state = 0;
    state = state * 6364136223846793005U + 1442695040888963407U;
    const std::size_t start = count > 0 ? (state >> 24) % count : 0;
    for (std::size_t step = 0; step < count; ++step)
      if (const std::size_t i = start + step - (start + step < count ? 0 : count);
          includes(i) && holds(i))
        return i;
    return none;
  }

  std::size_t some(std::size_t *indices) const {
    if (count > 0)
      check_not_null(routine, "indices", indices);
    std::size_t found = 0;
    for (std::size_t i = 0; i < count; ++i)
      if (includes(i) && holds(i))
        indices[found++] = i;
    return found;
  }

  // Explains a wait by the first variable from `start` on that is watched.
  Awaited explain(std::size_t start, const char *how_many) const {
    while (!includes(start))
      ++start;
    Awaited first = awaited(routine, &variables[start], comparison, bounds[start * bound_stride]);
    first.after += fmt::format(" (it needs {} of {} variables)", how_many, count);
    return first;
  }
};

} // namespace weft::rma
