// Atomics and signals. Each works on the bits of its operand, as an unsigned word of the same size.
#pragma once

#include "api/common.hpp"
#include "node/atomics.hpp"

#include <bit>

namespace weft::api {

template <class T>
using Bits = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;

template <class T>
Bits<T> bits(T value) {
  return bit_cast<Bits<T>>(value);
}

template <class T>
[[gnu::always_inline]] inline std::byte *atomic_shortcut(shmem_ctx_t ctx, const T *word, int pe) {
  return context(ctx).atomic_shortcut(runtime::global.segments, word, sizeof(T), pe);
}

constexpr const char *target_name(AtomicOp op) { return op == AtomicOp::fetch ? "source" : "dest"; }

// Programs wait by repeating an atomic that changes nothing, and must not keep the processor from
// the PE that they wait for.
template <class Bits>
constexpr bool changed_nothing(AtomicOp op, Bits earlier, Bits operand, Bits expected) {
  switch (op) {
  case AtomicOp::fetch: return true;
  case AtomicOp::swap: return earlier == operand;
  case AtomicOp::compare_swap: return earlier != expected || earlier == operand;
  case AtomicOp::bit_and: return (earlier & operand) == earlier;
  case AtomicOp::bit_or: return (earlier | operand) == earlier;
  default: return operand == 0;
  }
}

// Passing the value through makes this a tail call, which costs the other cases nothing.
template <class Bits>
[[gnu::noinline]] Bits polled(const void *word, Bits value, int pe, Routine routine) {
  diagnose::note_poll(routine, word, sizeof value, pe);
  count_possible_poll();
  return value;
}

// As for puts and gets, the slow paths keep the entry point's arguments where they are.
template <AtomicOp Op, class Bits>
[[gnu::noinline]] void update_elsewhere(void *word, Bits operand, int pe, shmem_ctx_t ctx,
                                        Routine routine) {
  if (is_observed()) [[unlikely]]
    return observe(ctx,
                   Operation::atomic(routine, word, {Op, sizeof operand, operand}, nullptr, pe));
  context(ctx).atomic(routine, {"dest", word}, {Op, sizeof operand, operand}, nullptr, pe);
}

template <AtomicOp Op, class Bits>
[[gnu::noinline]] void update_remote(void *word, Bits operand, int pe, shmem_ctx_t ctx,
                                     Routine routine, memory::Location location) {
  if (!context(ctx).try_batch(location, pe, [&](rma::Channel &channel, fabric::Place place) {
        return sizeof operand > 2 && channel.try_update(place, {Op, sizeof operand, operand});
      }))
    update_elsewhere<Op>(word, operand, pe, ctx, routine);
}

template <AtomicOp Op, class Bits>
[[gnu::noinline]] Bits fetch_elsewhere(const void *word, Bits operand, int pe, shmem_ctx_t ctx,
                                       Routine routine, Bits expected) {
  Bits earlier;
  const Atomic atomic{Op, sizeof operand, operand, expected};
  if (!is_observed()) [[likely]] {
    context(ctx).atomic(routine, {target_name(Op), word}, atomic, &earlier, pe);
    if (changed_nothing(Op, earlier, operand, expected))
      diagnose::note_poll(routine, word, sizeof earlier, pe);
    return earlier;
  }
  observe(ctx, Operation::atomic(routine, word, atomic, &earlier, pe));
  return changed_nothing(Op, earlier, operand, expected) ? polled(word, earlier, pe, routine)
                                                         : earlier;
}

template <class T, AtomicOp Op>
[[gnu::always_inline]] inline void atomic_update(Routine routine, shmem_ctx_t ctx, T *word, T value,
                                                 int pe) {
  route<true>(
      ctx, word, sizeof(T), pe, [&](std::byte *mapped) { node::update(Op, mapped, bits(value)); },
      [&](memory::Location location) {
        update_remote<Op>(word, bits(value), pe, ctx, routine, location);
      },
      [&] { update_elsewhere<Op>(word, bits(value), pe, ctx, routine); });
}

template <class T, AtomicOp Op>
[[gnu::always_inline]] inline T atomic_fetch_update(Routine routine, shmem_ctx_t ctx, const T *word,
                                                    T value, int pe, T expected = {}) {
  if (std::byte *mapped = atomic_shortcut(ctx, word, pe)) [[likely]] {
    const Bits<T> earlier = node::apply(Op, mapped, bits(value), bits(expected));
    if (changed_nothing(Op, earlier, bits(value), bits(expected))) [[unlikely]]
      return bit_cast<T>(polled(word, earlier, pe, routine));
    return bit_cast<T>(earlier);
  }
  return bit_cast<T>(fetch_elsewhere<Op>(word, bits(value), pe, ctx, routine, bits(expected)));
}

template <class T, AtomicOp Op>
[[gnu::always_inline]] inline void atomic_fetch_update_nbi(Routine routine, shmem_ctx_t ctx,
                                                           T *fetched, const T *word, T value,
                                                           int pe, T expected = {}) {
  rma::check_not_null(routine, "fetch", fetched);
  if (std::byte *mapped = atomic_shortcut(ctx, word, pe)) [[likely]]
    *fetched = bit_cast<T>(node::apply(Op, mapped, bits(value), bits(expected)));
  else if (is_observed())
    observe(ctx, Operation::atomic(routine, word, {Op, sizeof(T), bits(value), bits(expected)},
                                   fetched, pe, Completion::deferred));
  else
    context(ctx).atomic(routine, {target_name(Op), word},
                        {Op, sizeof(T), bits(value), bits(expected)}, fetched, pe,
                        Completion::deferred);
}

template <class T>
T atomic_fetch(Routine routine, shmem_ctx_t ctx, const T *word, int pe) {
  return atomic_fetch_update<T, AtomicOp::fetch>(routine, ctx, word, {}, pe);
}

template <class T>
void atomic_fetch_nbi(Routine routine, shmem_ctx_t ctx, T *fetched, const T *word, int pe) {
  atomic_fetch_update_nbi<T, AtomicOp::fetch>(routine, ctx, fetched, word, {}, pe);
}

template <class T>
void atomic_inc(Routine routine, shmem_ctx_t ctx, T *word, int pe) {
  atomic_update<T, AtomicOp::add>(routine, ctx, word, 1, pe);
}

template <class T>
T atomic_fetch_inc(Routine routine, shmem_ctx_t ctx, T *word, int pe) {
  return atomic_fetch_update<T, AtomicOp::add>(routine, ctx, word, 1, pe);
}

template <class T>
void atomic_fetch_inc_nbi(Routine routine, shmem_ctx_t ctx, T *fetched, T *word, int pe) {
  atomic_fetch_update_nbi<T, AtomicOp::add>(routine, ctx, fetched, word, 1, pe);
}

template <class T>
T atomic_compare_swap(Routine routine, shmem_ctx_t ctx, T *word, T expected, T value, int pe) {
  return atomic_fetch_update<T, AtomicOp::compare_swap>(routine, ctx, word, value, pe, expected);
}

template <class T>
void atomic_compare_swap_nbi(Routine routine, shmem_ctx_t ctx, T *fetched, T *word, T expected,
                             T value, int pe) {
  atomic_fetch_update_nbi<T, AtomicOp::compare_swap>(routine, ctx, fetched, word, value, pe,
                                                     expected);
}

inline void signal_set(Routine routine, shmem_ctx_t ctx, std::uint64_t *signal, std::uint64_t value,
                       int pe) {
  atomic_update<std::uint64_t, AtomicOp::swap>(routine, ctx, signal, value, pe);
}

inline void signal_add(Routine routine, shmem_ctx_t ctx, std::uint64_t *signal, std::uint64_t value,
                       int pe) {
  atomic_update<std::uint64_t, AtomicOp::add>(routine, ctx, signal, value, pe);
}

} // namespace weft::api
