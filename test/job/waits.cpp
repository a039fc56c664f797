// Waiting for and testing variables: one, and all, any or some of an array.
#include "support/memory.hpp"
#include "support/types.hpp"

#include <algorithm>
#include <set>
#include <unistd.h>

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Waits);

constexpr int comparisons[] = {SHMEM_CMP_EQ, SHMEM_CMP_NE, SHMEM_CMP_GT,
                               SHMEM_CMP_GE, SHMEM_CMP_LT, SHMEM_CMP_LE};

template <class T>
bool satisfies(T variable, int comparison, T value) {
  switch (comparison) {
  case SHMEM_CMP_EQ: return variable == value;
  case SHMEM_CMP_NE: return variable != value;
  case SHMEM_CMP_GT: return variable > value;
  case SHMEM_CMP_GE: return variable >= value;
  case SHMEM_CMP_LT: return variable < value;
  default: return variable <= value;
  }
}

// Their order depends on the type's sign, and two of them differ only in the upper half.
constexpr size_t length = 4;
template <class T>
constexpr T samples[length] = {T(-1), T(1), T(T(1) << (4 * sizeof(T)) | 1), T(0)};

using Indices = std::set<size_t>;

// The specification promises that repeated calls of an _any routine return every index that
// qualifies. Enough calls for a fair random choice to do so.
constexpr int calls_to_see_all = 200;

// The routines over arrays. Value is T, or a pointer to a T for each element in the _vector forms.
template <class T, class Value>
struct ArrayRoutines {
  int (*test_all)(T *, size_t, const int *, int, Value);
  size_t (*test_any)(T *, size_t, const int *, int, Value);
  size_t (*test_some)(T *, size_t, size_t *, const int *, int, Value);
  void (*wait_all)(T *, size_t, const int *, int, Value);
  size_t (*wait_any)(T *, size_t, const int *, int, Value);
  size_t (*wait_some)(T *, size_t, size_t *, const int *, int, Value);

  // A wait is called only where it must return: the array does not change.
  void check(T *array, size_t count, const int *status, int comparison, Value value) const {
    Indices included, satisfied;
    for (size_t i = 0; i < count; i++)
      if (status == nullptr || status[i] == 0) {
        included.insert(i);
        if (satisfies(array[i], comparison, value_at(value, i)))
          satisfied.insert(i);
      }
    const auto from_any = [&](auto any) {
      Indices seen;
      for (int call = 0; call < calls_to_see_all && (call == 0 || seen != satisfied); call++)
        if (const size_t index = any(array, count, status, comparison, value); index != SIZE_MAX)
          seen.insert(index);
      return seen;
    };
    const auto from_some = [&](auto some) {
      size_t indices[length];
      const size_t found = some(array, count, indices, status, comparison, value);
      EXPECT_EQ(found, satisfied.size());
      return Indices(indices, indices + std::min(found, length));
    };

    EXPECT_EQ(test_all(array, count, status, comparison, value), satisfied == included ? 1 : 0);
    EXPECT_EQ(from_any(test_any), satisfied);
    EXPECT_EQ(from_some(test_some), satisfied);
    if (satisfied == included)
      wait_all(array, count, status, comparison, value);
    if (!satisfied.empty() || included.empty()) {
      EXPECT_EQ(from_any(wait_any), satisfied);
      EXPECT_EQ(from_some(wait_some), satisfied);
    }
  }

  void check_with_masks(T *array, int comparison, Value value) const {
    const int none[length] = {}, some[length] = {0, -1, 0, 2}, all[length] = {1, 1, 1, 1};
    for (const int *status : std::initializer_list<const int *>{nullptr, none, some, all})
      check(array, length, status, comparison, value);
    check(array, 0, nullptr, comparison, value);
  }

  static T value_at(T value, size_t) { return value; }
  static T value_at(const T *values, size_t index) { return values[index]; }
};

// PE 0 waits on an array of two, and the last PE writes the second element a moment later.
template <class T>
bool returns_after_write(T value, auto wait) {
  T *array = take<T>(2);
  shmem_sync_all();
  if (me() == last_pe()) {
    usleep(100);
    shmem_putmem(&array[1], &value, sizeof value, 0);
  }
  if (me() != 0)
    return true;
  wait(array);
  return array[1] == value;
}

template <class T>
struct Routines {
  const char *type;
  int (*test)(T *, int, T);
  void (*wait_until)(T *, int, T);
  ArrayRoutines<T, T> scalar;
  ArrayRoutines<T, const T *> vector;

  void check_comparisons() const {
    T *array = take<T>(length);
    std::copy_n(samples<T>, length, array);
    const T values[length] = {samples<T>[1], samples<T>[1], samples<T>[0], samples<T>[2]};
    for (const int comparison : comparisons) {
      SCOPED_TRACE(testing::Message() << type << " with comparison " << comparison);
      for (const T value : samples<T>) {
        for (size_t i = 0; i < length; i++)
          EXPECT_EQ(test(&array[i], comparison, value), +satisfies(array[i], comparison, value));
        scalar.check_with_masks(array, comparison, value);
      }
      vector.check_with_masks(array, comparison, values);
    }
  }

  void check_blocking() const {
    SCOPED_TRACE(type);
    const T goal = samples<T>[2], goals[] = {goal, goal};
    const int skip_first[] = {1, 0};
    size_t found[2];
    constexpr int eq = SHMEM_CMP_EQ;
    EXPECT_TRUE(returns_after_write(goal, [&](T *a) { wait_until(&a[1], eq, goal); }));
    EXPECT_TRUE(
        returns_after_write(goal, [&](T *a) { scalar.wait_all(a, 2, skip_first, eq, goal); }));
    EXPECT_TRUE(returns_after_write(goal, [&](T *a) { scalar.wait_any(a, 2, nullptr, eq, goal); }));
    EXPECT_TRUE(
        returns_after_write(goal, [&](T *a) { scalar.wait_some(a, 2, found, nullptr, eq, goal); }));
    EXPECT_TRUE(
        returns_after_write(goal, [&](T *a) { vector.wait_all(a, 2, skip_first, eq, goals); }));
    EXPECT_TRUE(
        returns_after_write(goal, [&](T *a) { vector.wait_any(a, 2, nullptr, eq, goals); }));
    EXPECT_TRUE(returns_after_write(
        goal, [&](T *a) { vector.wait_some(a, 2, found, nullptr, eq, goals); }));
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define ARRAY_ROUTINES(name, form)                                                                 \
  {                                                                                                \
    shmem_##name##_test_all##form, shmem_##name##_test_any##form, shmem_##name##_test_some##form,  \
        shmem_##name##_wait_until_all##form, shmem_##name##_wait_until_any##form,                  \
        shmem_##name##_wait_until_some##form                                                       \
  }
#define ROUTINES(name, T)                                                                          \
  Routines<T> {                                                                                    \
#name, shmem_##name##_test, shmem_##name##_wait_until, ARRAY_ROUTINES(name, ),                 \
        ARRAY_ROUTINES(name, _vector)                                                              \
  }

TEST_P(Waits, EveryComparisonMaskAndType) {
#define COMPARISONS(name, T) ROUTINES(name, T).check_comparisons();
  WAIT_TYPES(COMPARISONS)
}

TEST_P(Waits, BlockUntilAnotherPeWrites) {
#define BLOCKING(name, T) ROUTINES(name, T).check_blocking();
  WAIT_TYPES(BLOCKING)
}

TEST_P(Waits, DeprecatedFormsWaitForAChange) {
#define FOR_A_CHANGE(name, T)                                                                      \
  EXPECT_TRUE(returns_after_write(                                                                 \
      static_cast<T>(7), [](T *array) { shmem_##name##_wait(&array[1], blank_value<T>()); }));
  OLD_INTEGER_TYPES(FOR_A_CHANGE)
  OPEN_MPI_WORD_TYPES(FOR_A_CHANGE)

  const long before = blank_value<long>();
  void (*const wait_until)(long *, int, long) = shmem_wait_until; // The function, not an overload.
  EXPECT_TRUE(returns_after_write(before + 1, [&](long *a) { shmem_wait(&a[1], before); }));
  EXPECT_TRUE(returns_after_write(7L, [&](long *a) { wait_until(&a[1], SHMEM_CMP_EQ, 7); }));
}

TEST_P(Waits, OpenMpisNames) {
#define X_WAITS(name, T)                                                                           \
  EXPECT_TRUE(                                                                                     \
      returns_after_write(T{7}, [](T *a) { shmemx_##name##_wait(&a[1], blank_value<T>()); }));     \
  EXPECT_TRUE(returns_after_write(                                                                 \
      T{7}, [](T *a) { shmemx_##name##_wait_until(&a[1], SHMEM_CMP_GT, 6); }));
  OPEN_MPI_WORD_TYPES(X_WAITS)
}
// NOLINTEND(bugprone-macro-parentheses)

TEST_P(Waits, AllWaitsForTheLastToArrive) {
  int *flags = take<int>(n_pes());
  if (me() == last_pe())
    dawdle();
  for (int pe = 0; pe < n_pes(); pe++)
    shmem_int_atomic_set(&flags[me()], 1, pe);
  shmem_int_wait_until_all(flags, n_pes(), nullptr, SHMEM_CMP_EQ, 1);
  EXPECT_EQ(std::count(flags, flags + n_pes(), 1), n_pes());
}

TEST_P(Waits, AnyWithAGrowingMaskFindsEachPeOnce) {
  int *flags = take<int>(n_pes());
  for (int pe = 0; pe < n_pes(); pe++)
    shmem_int_atomic_set(&flags[me()], 1, pe);
  std::vector<int> seen(n_pes());
  for (int found = 0; found < n_pes(); found++) {
    const size_t pe = shmem_int_wait_until_any(flags, n_pes(), seen.data(), SHMEM_CMP_EQ, 1);
    ASSERT_LT(pe, seen.size());
    EXPECT_EQ(seen[pe]++, 0);
  }
  EXPECT_EQ(shmem_int_wait_until_any(flags, n_pes(), seen.data(), SHMEM_CMP_EQ, 1), SIZE_MAX);
}

} // namespace
} // namespace job
