// Puts and atomics that start when a local signal word reaches a threshold.
#pragma once

#include "api/extensions/atomics.hpp"
#include "api/transfers.hpp"

namespace weft::api {

shmemx_request_t start_when(const Operation &op, const std::uint64_t *trigger,
                            std::uint64_t threshold);

// `when` stands for trigger and threshold. These have no form with a context.
template <class T>
shmemx_request_t put_when(Routine routine, shmem_ctx_t, void *dest, const void *source,
                          std::size_t count, int pe, auto... when) {
  return start_when(
      Operation::put(routine, dest, source, bytes_in<T>(count), pe, Completion::deferred), when...);
}

template <class T>
shmemx_request_t put_signal_when(Routine routine, shmem_ctx_t, void *dest, const void *source,
                                 std::size_t count, std::uint64_t *signal, std::uint64_t value,
                                 int operation, int pe, auto... when) {
  return start_when(
      Operation::put(routine, dest, source, bytes_in<T>(count), pe, Completion::deferred)
          .with_signal(signal, {signal_operation(routine, operation), sizeof value, value}),
      when...);
}

template <class T>
shmemx_request_t atomic_when(Routine routine, shmem_ctx_t, T *dest, T value, int operation, int pe,
                             auto... when) {
  const Atomic update = accumulation(routine, operation, extended(AtomicOp::swap, value));
  return start_when(Operation::atomic(routine, dest, update, nullptr, pe), when...);
}

} // namespace weft::api
