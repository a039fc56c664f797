// The atomics of shmemx.h: what each computes, and that they share a word with the standard ones.
#include "../support/types.hpp"
#include "../support/word.hpp"

#include <cmath>
#include <limits>

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(MoreAtomics);

// One operand for each of the three forms, and the word's value before, between and after them.
template <class T>
struct Steps {
  T operands[3];
  T values[4];
};

// The bits of T(-n) are a small number to a signed type and a large one to an unsigned one, and
// order a floating type's values wrongly. So a routine that mistakes its type fails.
template <class T>
Steps<T> min_steps() {
  if constexpr (std::is_signed_v<T>)
    return {{-2, -9, 4}, {5, -2, -9, -9}};
  else
    return {{9, 7, T(-1)}, {T(-2), 9, 7, 7}};
}

template <class T>
Steps<T> max_steps() {
  if constexpr (std::is_signed_v<T>)
    return {{-2, -5, 4}, {-9, -2, -2, 4}};
  else
    return {{T(-2), 3, T(-1)}, {5, T(-2), T(-2), T(-1)}};
}

template <class T>
Steps<T> prod_steps() {
  if constexpr (std::is_floating_point_v<T>)
    return {{-0.5, 3, 0}, {5, -2.5, -7.5, 0}};
  else // The last one wraps around.
    return {{T(-3), T(-7), std::numeric_limits<T>::max()},
            {5, T(-15), 105, T(std::numeric_limits<T>::max() - 104)}};
}

template <class T>
Steps<T> add_steps() {
  return {{0.25, -4, 1.5}, {1, 1.25, -2.75, -1.25}};
}

template <class T>
Steps<T> land_steps() {
  return {{2, 8, 0}, {4, 1, 1, 0}};
}

template <class T>
Steps<T> lor_steps() {
  return {{0, T(1) << (8 * sizeof(T) - 2), 0}, {0, 0, 1, 1}};
}

template <class T>
Steps<T> lxor_steps() {
  return {{2, 8, 0}, {4, 0, 1, 1}};
}

template <class T>
struct Forms {
  Update<T, T> *update;
  Fetch<T, T> *fetch;
  FetchNbi<T, T> *fetch_nbi;

  void check(const char *name, const Route &route, const Steps<T> &steps) const {
    SCOPED_TRACE(testing::Message() << name << " with " << route.name);
    Word word(route, steps.values[0]);
    word.update(steps.values[1], update, steps.operands[0]);
    word.fetch(steps.values[2], fetch, steps.operands[1]);
    word.fetch_nbi(steps.values[3], fetch_nbi, steps.operands[2]);
  }
};

template <class T>
struct ConditionalSwaps {
  Fetch<T, int, T, T> *swap;
  FetchNbi<T, int, T, T> *swap_nbi;

  void check(const char *type, const Route &route) const {
    SCOPED_TRACE(testing::Message() << type << " with " << route.name);
    Word word(route, T(5));
    word.fetch(7, swap, SHMEM_CMP_LT, T(6), T(7));
    word.fetch_nbi(std::is_signed_v<T> ? 8 : 7, swap_nbi, SHMEM_CMP_GT, T(-1), T(8));
  }

  void check_every_comparison() const {
    const std::pair<int, std::string_view> outcomes[] = {
        {SHMEM_CMP_EQ, "-+-"}, {SHMEM_CMP_NE, "+-+"}, {SHMEM_CMP_GT, "+--"},
        {SHMEM_CMP_GE, "++-"}, {SHMEM_CMP_LT, "--+"}, {SHMEM_CMP_LE, "-++"}};
    for (const auto &[comparison, swaps] : outcomes)
      for (const int index : {0, 1, 2}) {
        SCOPED_TRACE(testing::Message() << "comparison " << comparison << " with " << 4 + index);
        Word(no_context, T(5))
            .fetch(swaps[index] == '+' ? 9 : 5, swap, comparison, T(4) + T(index), T(9));
      }
  }
};

template <class T>
void check_masked_swaps(const Route &route, Fetch<T, T, T> *swap, FetchNbi<T, T, T> *swap_nbi) {
  const auto bits = [](int number) { return bits_of<T>(me(), number); };
  Word word(route, bits(0));
  word.fetch((bits(0) & ~bits(1)) | (bits(2) & bits(1)), swap, bits(1), bits(2));
  word.fetch_nbi((word.value() & ~bits(3)) | (bits(4) & bits(3)), swap_nbi, bits(3), bits(4));
}

template <class T>
void check_accumulate(const Route &route, Update<T, const T *, size_t, int> *accumulate, int op,
                      const std::vector<T> &expected) {
  SCOPED_TRACE(testing::Message() << "operation " << op << " with " << route.name);
  std::vector<T> source{3, 0, 10, 0};
  const T start[] = {6, 5, 0, 0};
  T *dest = take<T>(4);
  shmem_putmem(dest, start, sizeof start, next_pe());
  shmem_quiet();
  accumulate(route, dest, source.data(), 4, op, route.next());
  source.assign(4, 99);
  route.complete_everywhere();
  const auto bytes = std::as_bytes(std::span(expected));
  EXPECT_TRUE(holds_only(dest, Bytes(bytes.begin(), bytes.end())));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define FORMS(name, T, operation)                                                                  \
  Forms<T>{ROUTED_X(name##_atomic_##operation), ROUTED_X(name##_atomic_fetch_##operation),         \
           ROUTED_X(name##_atomic_fetch_##operation##_nbi)}                                        \
      .check(#name " " #operation, route, operation##_steps<T>());

TEST_P(MoreAtomics, MinMaxProductSumAndLogic) {
#define ARITHMETIC(name, T) FORMS(name, T, min) FORMS(name, T, max) FORMS(name, T, prod)
#define LOGIC(name, T) FORMS(name, T, land) FORMS(name, T, lor) FORMS(name, T, lxor)
  for (const Route &route : {routes().front(), routes().back()}) {
    EXTENDED_ATOMIC_TYPES(ARITHMETIC)
    STANDARD_ATOMIC_TYPES(LOGIC)
    FORMS(float, float, add)
    FORMS(double, double, add)
  }
}

TEST_P(MoreAtomics, ConditionalAndMaskedSwaps) {
#define SWAPS(name, T)                                                                             \
  ConditionalSwaps<T> { ROUTED_X(name##_atomic_swap_if), ROUTED_X(name##_atomic_swap_if_nbi) }
#define CONDITIONAL(name, T) SWAPS(name, T).check(#name, route);
#define MASKED(name, T)                                                                            \
  check_masked_swaps<T>(route, ROUTED_X(name##_atomic_masked_swap),                                \
                        ROUTED_X(name##_atomic_masked_swap_nbi));
  for (const Route &route : {routes().front(), routes().back()}) {
    EXTENDED_ATOMIC_TYPES(CONDITIONAL)
    BITWISE_ATOMIC_TYPES(MASKED)
  }
  SWAPS(int, int).check_every_comparison();
  SWAPS(ulong, unsigned long).check_every_comparison();
  SWAPS(double, double).check_every_comparison();
}

TEST_P(MoreAtomics, AccumulateOfEveryTypeAndOperation) {
#define ACCUMULATE(name, T, op, ...)                                                               \
  check_accumulate<T>(route, ROUTED_X(name##_atomic_accumulate), SHMEMX_OP_##op, {__VA_ARGS__});
#define SUM(name, T) ACCUMULATE(name, T, SUM, 9, 5, 10, 0)
#define OTHER_ARITHMETIC(name, T)                                                                  \
  ACCUMULATE(name, T, REPLACE, 3, 0, 10, 0)                                                        \
  ACCUMULATE(name, T, PROD, 18, 0, 0, 0)                                                           \
  ACCUMULATE(name, T, MIN, 3, 0, 0, 0)                                                             \
  ACCUMULATE(name, T, MAX, 6, 5, 10, 0)
  for (const Route &route : {routes().front(), routes().back()}) {
    EXTENDED_ATOMIC_TYPES(SUM)
  }
  const Route &route = no_context;
  OTHER_ARITHMETIC(long, long)
  OTHER_ARITHMETIC(float, float)
  ACCUMULATE(int, int, AND, 2, 0, 0, 0)
  ACCUMULATE(int, int, OR, 7, 5, 10, 0)
  ACCUMULATE(int, int, XOR, 5, 5, 10, 0)
  ACCUMULATE(int, int, LAND, 1, 0, 0, 0)
  ACCUMULATE(int, int, LOR, 1, 1, 1, 0)
  ACCUMULATE(int, int, LXOR, 0, 1, 1, 0)
}

template <class T>
void check_fetch_accumulate(const Route &route, auto accumulate) {
  T *dest = take<T>(3);
  const std::vector<T> start{6, 5, 0}, terms{3, 0, 10};
  std::vector<T> earlier(3);
  accumulate(route, earlier.data(), dest, start.data(), 3, SHMEMX_OP_REPLACE, route.next());
  accumulate(route, earlier.data(), dest, terms.data(), 3, SHMEMX_OP_SUM, route.next());
  EXPECT_EQ(earlier, start);
  accumulate(route, earlier.data(), dest, start.data(), 3, SHMEMX_OP_MIN, route.next());
  EXPECT_EQ(earlier, (std::vector<T>{9, 5, 10}));
  shmem_sync_all();
  EXPECT_EQ(std::vector(dest, dest + 3), start);
}

TEST_P(MoreAtomics, FetchingAccumulateIsCompleteOnReturn) {
#define FETCHING(name, T)                                                                          \
  check_fetch_accumulate<T>(route, ROUTED_X(name##_atomic_fetch_accumulate));
  for (const Route &route : {routes().front(), routes().back()}) {
    EXTENDED_ATOMIC_TYPES(FETCHING)
  }
}
// NOLINTEND(bugprone-macro-parentheses)

TEST_P(MoreAtomics, FloatsCompareAsNumbers) {
  double *word = variable(-0.0);
  shmemx_double_atomic_swap_if(word, SHMEM_CMP_EQ, 0.0, 2.0, next_pe());
  shmemx_double_atomic_fetch_min(word, NAN, next_pe());
  shmemx_double_atomic_fetch_max(word, NAN, next_pe());
  EXPECT_EQ(shmem_double_atomic_swap(word, NAN, next_pe()), 2.0);
  shmemx_double_atomic_swap_if(word, SHMEM_CMP_EQ, NAN, 3.0, next_pe());
  shmemx_double_atomic_fetch_min(word, 4.0, next_pe());
  EXPECT_TRUE(std::isnan(shmem_double_atomic_fetch(word, next_pe())));
}

constexpr int rounds = 40;

// A swap of the top bits that lost an increment of the others would leave the count short.
TEST_P(MoreAtomics, ThreadsOfEveryPeShareAWordWithStandardOperations) {
  auto *word = variable<uint64_t>(0);
  in_threads([&](int thread) {
    for (uint64_t round = 0; round < rounds; round++) {
      shmem_uint64_atomic_inc(word, 0);
      shmemx_uint64_atomic_masked_swap(word, 0xffffULL << 48, (round * threads + thread) << 48, 0);
    }
  });
  shmem_barrier_all();
  EXPECT_EQ(shmem_uint64_g(word, 0) << 16 >> 16, uint64_t{rounds} * threads * n_pes());
}

TEST_P(MoreAtomics, ContendedSumsProductsAndMaximaAreExact) {
  double *sum = variable(0.0);
  long *highest = variable(-1L);
  auto *product = variable<uint32_t>(1);
  in_threads([&](int thread) {
    for (int round = 0; round < rounds; round++) {
      shmemx_double_atomic_add(sum, 0.5, 0);
      shmemx_uint32_atomic_prod(product, 3, 0);
      shmemx_long_atomic_max(highest, (round * threads + thread) * n_pes() + me(), 0);
    }
  });
  shmem_barrier_all();
  const int count = rounds * threads * n_pes();
  uint32_t power = 1;
  for (int i = 0; i < count; i++)
    power *= 3;
  EXPECT_EQ(shmem_double_g(sum, 0), 0.5 * count);
  EXPECT_EQ(shmem_uint32_g(product, 0), power);
  EXPECT_EQ(shmem_long_g(highest, 0), count - 1);
}

TEST_P(MoreAtomics, ContendedAccumulatesLoseNoElement) {
  const std::vector<float> ones(300, 1);
  auto *sums = take<float>(ones.size());
  std::fill_n(sums, ones.size(), 0);
  shmem_barrier_all();
  in_threads([&](int) {
    shmemx_float_atomic_accumulate(sums, ones.data(), ones.size(), SHMEMX_OP_SUM, 0);
  });
  shmem_barrier_all();
  const std::vector<float> expected(ones.size(),
                                    static_cast<float>(me() == 0 ? threads * n_pes() : 0));
  EXPECT_TRUE(holds(sums, expected.data(), expected.size() * sizeof(float)));
}

} // namespace
} // namespace job
