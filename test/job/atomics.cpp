// What each atomic routine computes and returns. Contention is in atomics_contended.cpp.
#include "support/types.hpp"
#include "support/word.hpp"

#include <limits>

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Atomics);

// Uses both halves of the type, and leaves room to add a few without overflow.
template <class T>
T large(int number) {
  if constexpr (std::is_integral_v<T>)
    return bits_of<T>(me(), number) / 8;
  else
    return T(me() - number) / 3;
}

// A null routine is one that the deprecated or vendors' names lack.
template <class T>
struct Exchanges {
  Fetch<T> *fetch;
  Update<T, T> *set;
  Fetch<T, T> *swap;
  FetchNbi<T> *fetch_nbi = nullptr;
  FetchNbi<T, T> *swap_nbi = nullptr;

  void check(const char *type, const Route &route) const {
    SCOPED_TRACE(testing::Message() << type << " with " << route.name);
    Word word(route, large<T>(1));
    word.fetch(word.value(), fetch);
    word.update(large<T>(2), set, large<T>(2));
    word.fetch(large<T>(3), swap, large<T>(3));
    if (fetch_nbi == nullptr)
      return;
    word.fetch_nbi(word.value(), fetch_nbi);
    word.fetch_nbi(large<T>(4), swap_nbi, large<T>(4));
  }
};

template <class T>
struct Arithmetic {
  Update<T> *inc;
  Fetch<T> *fetch_inc;
  Update<T, T> *add;
  Fetch<T, T> *fetch_add;
  Fetch<T, T, T> *compare_swap;
  FetchNbi<T> *fetch_inc_nbi = nullptr;
  FetchNbi<T, T> *fetch_add_nbi = nullptr;
  FetchNbi<T, T, T> *compare_swap_nbi = nullptr;

  void check(const char *type, const Route &route) const {
    SCOPED_TRACE(testing::Message() << type << " with " << route.name);
    const T top_bit = T(1) << (std::numeric_limits<T>::digits - 1);
    Word word(route, T(-1)); // The first carry runs through every bit.
    word.update(0, inc);
    word.fetch(1, fetch_inc);
    word.update(word.value() + large<T>(1), add, large<T>(1));
    word.fetch(word.value() - 7, fetch_add, T(-7));
    word.fetch(word.value(), compare_swap, T(word.value() ^ top_bit), large<T>(2));
    word.fetch(large<T>(3), compare_swap, word.value(), large<T>(3));
    if (fetch_inc_nbi == nullptr)
      return;
    word.fetch_nbi(word.value() + 1, fetch_inc_nbi);
    word.fetch_nbi(word.value() + large<T>(4), fetch_add_nbi, large<T>(4));
    word.fetch_nbi(word.value(), compare_swap_nbi, T(word.value() ^ 1), large<T>(5));
    word.fetch_nbi(large<T>(6), compare_swap_nbi, word.value(), large<T>(6));
  }
};

template <class T>
struct Bitwise {
  T (*model)(T, T);
  Update<T, T> *update;
  Fetch<T, T> *fetch;
  FetchNbi<T, T> *fetch_nbi = nullptr;

  void check(const char *name, const Route &route) const {
    SCOPED_TRACE(testing::Message() << name << " with " << route.name);
    const auto bits = [](int number) { return bits_of<T>(me(), number); };
    Word word(route, bits(0));
    word.update(model(word.value(), bits(1)), update, bits(1));
    word.fetch(model(word.value(), bits(2)), fetch, bits(2));
    if (fetch_nbi != nullptr)
      word.fetch_nbi(model(word.value(), bits(3)), fetch_nbi, bits(3));
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators.
#define ATOMIC(name, operation) ROUTED(name##_atomic_##operation)

TEST_P(Atomics, FetchSetAndSwap) {
#define EXCHANGES(name, T)                                                                         \
  Exchanges<T>{ATOMIC(name, fetch), ATOMIC(name, set), ATOMIC(name, swap),                         \
               ATOMIC(name, fetch_nbi), ATOMIC(name, swap_nbi)}                                    \
      .check(#name, route);
  for (const Route &route : routes()) {
    EXTENDED_ATOMIC_TYPES(EXCHANGES)
  }
}

TEST_P(Atomics, AddAndCompareSwap) {
#define ARITHMETIC(name, T)                                                                        \
  Arithmetic<T>{ATOMIC(name, inc),           ATOMIC(name, fetch_inc),                              \
                ATOMIC(name, add),           ATOMIC(name, fetch_add),                              \
                ATOMIC(name, compare_swap),  ATOMIC(name, fetch_inc_nbi),                          \
                ATOMIC(name, fetch_add_nbi), ATOMIC(name, compare_swap_nbi)}                       \
      .check(#name, route);
  for (const Route &route : routes()) {
    STANDARD_ATOMIC_TYPES(ARITHMETIC)
  }
}

TEST_P(Atomics, AndOrXor) {
#define BITWISE_OPERATION(name, T, suffix, symbol)                                                 \
  Bitwise<T>{[](T a, T b) { return a symbol b; }, ROUTED(name##_atomic##suffix),                   \
             ROUTED(name##_atomic_fetch##suffix), ROUTED(name##_atomic_fetch##suffix##_nbi)}       \
      .check(#name #suffix, route);
#define BITWISE(name, T)                                                                           \
  BITWISE_OPERATION(name, T, _and, &)                                                              \
  BITWISE_OPERATION(name, T, _or, |) BITWISE_OPERATION(name, T, _xor, ^)
  for (const Route &route : routes()) {
    BITWISE_ATOMIC_TYPES(BITWISE)
    PLAIN_SIGNED_TYPES(BITWISE)
  }
}

TEST_P(Atomics, DeprecatedNames) {
#define OLD(name, operation)                                                                       \
  [](const Route &, auto... arguments) { return shmem_##name##_##operation(arguments...); }
#define OLD_EXCHANGES(name, T)                                                                     \
  Exchanges<T>{OLD(name, fetch), OLD(name, set), OLD(name, swap)}.check(#name, no_context);
#define OLD_ARITHMETIC(name, T)                                                                    \
  Arithmetic<T>{OLD(name, inc), OLD(name, finc), OLD(name, add), OLD(name, fadd),                  \
                OLD(name, cswap)}                                                                  \
      .check(#name, no_context);
  EXTENDED_ATOMIC_TYPES(OLD_EXCHANGES)
  STANDARD_ATOMIC_TYPES(OLD_ARITHMETIC)
}

TEST_P(Atomics, OpenMpisNames) {
#define X_NAME(name, operation)                                                                    \
  [](const Route &, auto... arguments) { return shmemx_##name##_##operation(arguments...); }
#define X_ARITHMETIC(name, T)                                                                      \
  Exchanges<T>{X_NAME(name, fetch), X_NAME(name, set), X_NAME(name, swap)}.check(#name,            \
                                                                                 no_context);      \
  Arithmetic<T>{X_NAME(name, inc), X_NAME(name, finc), X_NAME(name, add), X_NAME(name, fadd),      \
                X_NAME(name, cswap)}                                                               \
      .check(#name, no_context);
#define X_BITWISE_OPERATION(name, T, suffix, symbol)                                               \
  Bitwise<T>{[](T a, T b) { return a symbol b; }, X_NAME(name, atomic##suffix),                    \
             X_NAME(name, atomic_fetch##suffix)}                                                   \
      .check(#name #suffix, no_context);
#define X_BITWISE(name, T)                                                                         \
  X_BITWISE_OPERATION(name, T, _and, &)                                                            \
  X_BITWISE_OPERATION(name, T, _or, |) X_BITWISE_OPERATION(name, T, _xor, ^)
  OPEN_MPI_WORD_TYPES(X_ARITHMETIC)
  OPEN_MPI_WORD_TYPES(X_BITWISE)
  X_BITWISE(uint32, uint32_t)
  X_BITWISE(uint64, uint64_t)
}

template <class T>
struct NotWaiting {
  Update<T> *inc;
  Update<T, T> *add;
  FetchNbi<T> *finc;
  FetchNbi<T, T> *fadd;
  FetchNbi<T, T> *swap;
  FetchNbi<T, T, T> *cswap;

  void check(const char *type) const {
    SCOPED_TRACE(type);
    Word word(no_context, T(-1));
    word.update(0, inc);
    word.update(large<T>(1), add, large<T>(1));
    word.fetch_nbi(word.value() + 1, finc);
    word.fetch_nbi(word.value() + large<T>(2), fadd, large<T>(2));
    word.fetch_nbi(large<T>(3), swap, large<T>(3));
    word.fetch_nbi(word.value(), cswap, T(word.value() ^ 1), large<T>(4));
    word.fetch_nbi(large<T>(5), cswap, word.value(), large<T>(5));
  }
};

TEST_P(Atomics, CraysNamesThatDoNotWait) {
#define NB(name, operation)                                                                        \
  [](const Route &, auto... arguments) { shmemx_##name##_##operation##_nb(arguments..., nullptr); }
#define NOT_WAITING(name, T)                                                                       \
  NotWaiting<T>{NB(name, inc),  NB(name, add),  NB(name, finc),                                    \
                NB(name, fadd), NB(name, swap), NB(name, cswap)}                                   \
      .check(#name);
  NOT_WAITING(short, short)
  STANDARD_ATOMIC_TYPES(NOT_WAITING)
}
// NOLINTEND(bugprone-macro-parentheses)

} // namespace
} // namespace job
