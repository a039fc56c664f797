// Stands in for std::atomic, the fences and memmove. Nothing is inlined in this program, so each
// operation in the source is one call, which is known by the address that it returns to.
#pragma once

#include "checker.hpp"

#include <cstring>

namespace weak_memory {

template <class T>
class Atomic {
public:
  static constexpr bool is_always_lock_free = sizeof(T) <= sizeof(Word);

  constexpr Atomic() = default;
  constexpr Atomic(T value) : value_(value) {}
  Atomic(const Atomic &) = delete;

  T load(Order order = Order::seq_cst) const {
    return from_word(weak_memory::load(CALLING_SITE, location(), order));
  }
  operator T() const {
    return from_word(weak_memory::load(CALLING_SITE, location(), Order::seq_cst));
  }

  void store(T value, Order order = Order::seq_cst) {
    weak_memory::store(CALLING_SITE, location(), to_word(value), order);
  }
  T operator=(T value) {
    weak_memory::store(CALLING_SITE, location(), to_word(value), Order::seq_cst);
    return value;
  }

  T exchange(T value, Order order = Order::seq_cst) {
    const auto replace = [](Word, Word operand) { return operand; };
    return from_word(update(CALLING_SITE, location(), replace, to_word(value), order));
  }
  T fetch_add(T value, Order order = Order::seq_cst) {
    const auto add = [](Word old, Word operand) { return old + operand; };
    return from_word(update(CALLING_SITE, location(), add, to_word(value), order));
  }
  T fetch_or(T value, Order order = Order::seq_cst) {
    const auto set_bits = [](Word old, Word operand) { return old | operand; };
    return from_word(update(CALLING_SITE, location(), set_bits, to_word(value), order));
  }

  bool compare_exchange_weak(T &expected, T desired, Order order = Order::seq_cst) {
    return swap_if_equal(CALLING_SITE, expected, desired, true, order);
  }
  bool compare_exchange_strong(T &expected, T desired, Order order = Order::seq_cst) {
    return swap_if_equal(CALLING_SITE, expected, desired, false, order);
  }

private:
  static constexpr std::size_t size = sizeof(T); // NOLINT(bugprone-sizeof-expression)

  static Word to_word(T value) {
    Word word = 0;
    std::memcpy(&word, &value, size);
    return word;
  }
  static T from_word(Word word) {
    T value;
    std::memcpy(static_cast<void *>(&value), &word, size);
    return value;
  }
  Location location() const { return {const_cast<T *>(&value_), size}; }

  bool swap_if_equal(Site site, T &expected, T desired, bool is_weak, Order order) {
    Word seen = to_word(expected);
    const bool is_done = compare_exchange(site, location(), seen, to_word(desired), is_weak, order);
    expected = from_word(seen);
    return is_done;
  }

  alignas(size) T value_{};
};

} // namespace weak_memory

// The names that product.hpp gives to the checked code.
namespace std {

template <class T>
using checked_atomic = weak_memory::Atomic<T>;

inline void checked_thread_fence(memory_order order) {
  weak_memory::thread_fence(CALLING_SITE, order);
}
inline void checked_signal_fence(memory_order order) {
  weak_memory::signal_fence(CALLING_SITE, order);
}

inline void checked_memmove(void *dest, const void *source, size_t size) {
  weak_memory::note_read(CALLING_SITE, source, size);
  weak_memory::note_write(CALLING_SITE, dest, size);
  memmove(dest, source, size);
}

} // namespace std
