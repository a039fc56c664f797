// What the compilers' -fsanitize=thread calls in place of the language's atomics. Each is carried
// out as sequentially consistent, which is never weaker than the program asked.
#include "hooks/watched_thread.hpp"

#include <mutex>
#include <utility>

using namespace weft::hooks;

namespace {

// For the acquire fence that may follow a relaxed update.
constinit thread_local struct {
  const volatile void *address;
  std::size_t size;
} last_update{};

// Few processors have atomics of 16 bytes, and the compilers would call on libatomic for them.
constinit std::mutex wide_lock;

template <class T>
bool compare_exchange(volatile T *word, T *expected, T value) {
  if constexpr (sizeof(T) <= sizeof(std::uint64_t)) {
    return __atomic_compare_exchange_n(word, expected, value, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
  } else {
    const std::lock_guard guard(wide_lock);
    const T found = *word;
    if (found == *expected)
      *word = value;
    return std::exchange(*expected, found) == found;
  }
}

template <class T>
T read(const volatile T *word) {
  if constexpr (sizeof(T) <= sizeof(std::uint64_t)) {
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);
  } else {
    const std::lock_guard guard(wide_lock);
    return *word;
  }
}

// Even a relaxed load may be polling for a put.
template <class T>
T load(const volatile T *word) {
  const T value = read(word);
  after_observing(word, sizeof(T));
  return value;
}

// A relaxed update is mostly a counter's, which orders nothing.
template <class T>
void after_update(const volatile T *word, int order) {
  last_update = {word, sizeof(T)};
  if (order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE)
    after_observing(word, sizeof(T));
}

template <class T>
T update(const void *site, volatile T *word, int order, auto change) {
  weft_before_publishing(site, word, sizeof(T), true);
  T earlier = read(word);
  while (!compare_exchange<T>(word, &earlier, change(earlier))) {
  }
  after_update(word, order);
  return earlier;
}

template <class T>
bool swap_if(const void *site, volatile T *word, T *expected, T value, int order) {
  weft_before_publishing(site, word, sizeof(T), true);
  const bool has_swapped = compare_exchange(word, expected, value);
  after_update(word, has_swapped ? order : __ATOMIC_ACQUIRE);
  return has_swapped;
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define WEFT_UPDATE(bits, T, name, result)                                                         \
  WEFT_HOOK T __tsan_atomic##bits##_##name(volatile T *word, T value, int order) {                 \
    return update(WEFT_CALLER, word, order, [=]([[maybe_unused]] T old) { return result; });       \
  }
#define WEFT_SWAP_IF(bits, T, strength)                                                            \
  WEFT_HOOK int __tsan_atomic##bits##_compare_exchange_##strength(volatile T *word, T *expected,   \
                                                                  T value, int order, int) {       \
    return swap_if(WEFT_CALLER, word, expected, value, order);                                     \
  }
#define WEFT_ATOMICS(bits, T)                                                                      \
  WEFT_HOOK T __tsan_atomic##bits##_load(const volatile T *word, int) { return load(word); }       \
  WEFT_HOOK void __tsan_atomic##bits##_store(volatile T *word, T value, int) {                     \
    update(WEFT_CALLER, word, __ATOMIC_RELEASE, [=](T) { return value; });                         \
  }                                                                                                \
  WEFT_HOOK T __tsan_atomic##bits##_compare_exchange_val(volatile T *word, T expected, T value,    \
                                                         int order, int) {                         \
    swap_if(WEFT_CALLER, word, &expected, value, order);                                           \
    return expected;                                                                               \
  }                                                                                                \
  WEFT_SWAP_IF(bits, T, strong)                                                                    \
  WEFT_SWAP_IF(bits, T, weak)                                                                      \
  WEFT_UPDATE(bits, T, exchange, value)                                                            \
  WEFT_UPDATE(bits, T, fetch_add, old + value)                                                     \
  WEFT_UPDATE(bits, T, fetch_sub, old - value)                                                     \
  WEFT_UPDATE(bits, T, fetch_and, (old & value))                                                   \
  WEFT_UPDATE(bits, T, fetch_or, old | value)                                                      \
  WEFT_UPDATE(bits, T, fetch_xor, old ^ value)                                                     \
  WEFT_UPDATE(bits, T, fetch_nand, ~(old & value))
WEFT_ATOMICS(8, std::uint8_t)
WEFT_ATOMICS(16, std::uint16_t)
WEFT_ATOMICS(32, std::uint32_t)
WEFT_ATOMICS(64, std::uint64_t)
WEFT_ATOMICS(128, __uint128_t)

WEFT_HOOK void __tsan_atomic_thread_fence(int order) {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  if (order != __ATOMIC_RELEASE && last_update.address)
    after_observing(std::exchange(last_update.address, nullptr), last_update.size);
}
WEFT_HOOK void __tsan_atomic_signal_fence(int) {}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
