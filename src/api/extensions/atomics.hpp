// The atomics that OpenSHMEM lacks.
#pragma once

#include "api/atomics.hpp"

#include <weft/extensions.h>

namespace weft::api {

template <class T>
constexpr Number number_of = std::is_floating_point_v<T> ? Number::floating
                             : std::is_signed_v<T>       ? Number::signed_integer
                                                         : Number::unsigned_integer;

template <class T>
Atomic extended(AtomicOp op, T value, T second = {}) {
  return {op, sizeof(T), bits(value), bits(second), number_of<T>};
}

// `fetched` may be null only if the completion is blocking.
void extended_atomic(Routine routine, shmem_ctx_t ctx, void *word, const Atomic &atomic,
                     void *fetched, int pe, Completion completion = Completion::blocking);

template <class T, AtomicOp Op>
void extended_update(Routine routine, shmem_ctx_t ctx, T *word, T value, int pe) {
  extended_atomic(routine, ctx, word, extended(Op, value), nullptr, pe);
}

template <class T>
T fetch_extended(Routine routine, shmem_ctx_t ctx, T *word, const Atomic &atomic, int pe) {
  T earlier;
  extended_atomic(routine, ctx, word, atomic, &earlier, pe);
  return earlier;
}

template <class T, AtomicOp Op>
T extended_fetch_update(Routine routine, shmem_ctx_t ctx, T *word, T value, int pe) {
  return fetch_extended(routine, ctx, word, extended(Op, value), pe);
}

template <class T, AtomicOp Op>
void extended_fetch_update_nbi(Routine routine, shmem_ctx_t ctx, T *fetched, T *word, T value,
                               int pe) {
  extended_atomic(routine, ctx, word, extended(Op, value), fetched, pe, Completion::deferred);
}

AtomicOp swap_under(Routine routine, int comparison);

template <class T>
T atomic_swap_if(Routine routine, shmem_ctx_t ctx, T *word, int comparison, T bound, T value,
                 int pe) {
  return fetch_extended(routine, ctx, word, extended(swap_under(routine, comparison), value, bound),
                        pe);
}

template <class T>
void atomic_swap_if_nbi(Routine routine, shmem_ctx_t ctx, T *fetched, T *word, int comparison,
                        T bound, T value, int pe) {
  extended_atomic(routine, ctx, word, extended(swap_under(routine, comparison), value, bound),
                  fetched, pe, Completion::deferred);
}

template <class T>
T atomic_masked_swap(Routine routine, shmem_ctx_t ctx, T *word, T mask, T value, int pe) {
  return fetch_extended(routine, ctx, word, extended(AtomicOp::masked_swap, value, mask), pe);
}

template <class T>
void atomic_masked_swap_nbi(Routine routine, shmem_ctx_t ctx, T *fetched, T *word, T mask, T value,
                            int pe) {
  extended_atomic(routine, ctx, word, extended(AtomicOp::masked_swap, value, mask), fetched, pe,
                  Completion::deferred);
}

// Gives `element`, which has its width and kind of number, one of the SHMEMX_OP_ operations.
Atomic accumulation(Routine routine, int operation, Atomic element);

void accumulate(Routine routine, shmem_ctx_t ctx, std::optional<void *> fetched, void *dest,
                const void *source, std::size_t count, Atomic element, int pe);

template <class T>
void atomic_fetch_accumulate(Routine routine, shmem_ctx_t ctx, std::optional<void *> fetched,
                             T *dest, const T *source, std::size_t count, int operation, int pe) {
  accumulate(routine, ctx, fetched, dest, source, count,
             accumulation(routine, operation, extended(AtomicOp::swap, T{})), pe);
}

template <class T>
void atomic_accumulate(Routine routine, shmem_ctx_t ctx, auto... arguments) {
  atomic_fetch_accumulate<T>(routine, ctx, std::nullopt, arguments...);
}

} // namespace weft::api
