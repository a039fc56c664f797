// Atomic operations on mapped memory.
#pragma once

#include "base/types.hpp"

#include <atomic>

namespace weft::node {

// For an `op` that is not extended. Returns the word's earlier value. With a constant `op`, the
// switch folds away.
template <class Word>
[[gnu::always_inline]] inline Word apply(AtomicOp op, void *address, Word operand, Word expected) {
  std::atomic_ref<Word> word(*static_cast<Word *>(address));
  switch (op) {
  case AtomicOp::fetch:
    // shmem_fence orders only stores, yet a fetch after it must follow earlier puts.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    return word.load();
  case AtomicOp::swap: return word.exchange(operand);
  case AtomicOp::compare_swap: word.compare_exchange_strong(expected, operand); return expected;
  case AtomicOp::add: return word.fetch_add(operand);
  case AtomicOp::bit_and: return word.fetch_and(operand);
  case AtomicOp::bit_or: return word.fetch_or(operand);
  case AtomicOp::bit_xor: return word.fetch_xor(operand);
  default: __builtin_unreachable();
  }
}

// The same, where the earlier value is not wanted.
template <class Word>
[[gnu::always_inline]] inline void update(AtomicOp op, void *address, Word operand) {
  if (op == AtomicOp::swap) // Release: as a signal, it must follow the data that it announces.
    std::atomic_ref<Word>(*static_cast<Word *>(address)).store(operand, std::memory_order_release);
  else
    apply<Word>(op, address, operand, 0);
}

void apply_extended(const Atomic &atomic, void *address, void *fetched);

// Stores the earlier value at `fetched`, unless that is null.
inline void apply(const Atomic &atomic, void *address, void *fetched) {
  const auto run = [&]<class Word>(Word operand) {
    const Word earlier = apply<Word>(atomic.op, address, operand, atomic.expected);
    if (fetched)
      std::memcpy(fetched, &earlier, sizeof earlier);
  };
  if (is_extended(atomic.op)) [[unlikely]]
    apply_extended(atomic, address, fetched);
  else if (atomic.width == 4)
    run(static_cast<std::uint32_t>(atomic.operand));
  else
    run(atomic.operand);
}

} // namespace weft::node
