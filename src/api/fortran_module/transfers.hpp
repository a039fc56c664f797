// Puts and gets of arrays and sections. `width` is the number of bytes that a count of 1 means.
//
// Even with an explicit interface, a local argument may be a compiler's temporary: an expression,
// or a dummy argument that the caller's caller has copied. So the _nbi routines follow the rules
// of api/fortran.hpp, and finish with a buffer that could be one before they return.
#pragma once

#include "api/fortran.hpp"
#include "api/fortran_module/array.hpp"

namespace weft::api::fortran {

void put(Routine routine, std::size_t width, shmem_ctx_t ctx, const Array &dest,
         const Array &source, std::size_t count, int pe, Completion when = Completion::blocking);
void get(Routine routine, std::size_t width, shmem_ctx_t ctx, const Array &dest,
         const Array &source, std::size_t count, int pe, Completion when = Completion::blocking);
void put_signal(Routine routine, std::size_t width, shmem_ctx_t ctx, const Array &dest,
                const Array &source, std::size_t count, std::uint64_t *signal, std::uint64_t value,
                int operation, int pe, Completion when = Completion::blocking);

void put_nbi(const auto &...arguments) { fortran::put(arguments..., Completion::deferred); }
void get_nbi(const auto &...arguments) { fortran::get(arguments..., Completion::deferred); }
void put_signal_nbi(const auto &...arguments) {
  fortran::put_signal(arguments..., Completion::deferred);
}

void ibput(Routine routine, std::size_t width, shmem_ctx_t ctx, const Array &dest,
           const Array &source, std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride,
           std::size_t block, std::size_t count, int pe);
void ibget(Routine routine, std::size_t width, shmem_ctx_t ctx, const Array &dest,
           const Array &source, std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride,
           std::size_t block, std::size_t count, int pe);

inline void iput(Routine routine, std::size_t width, shmem_ctx_t ctx, const Array &dest,
                 const Array &source, std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride,
                 std::size_t count, int pe) {
  ibput(routine, width, ctx, dest, source, dest_stride, source_stride, 1, count, pe);
}

inline void iget(Routine routine, std::size_t width, shmem_ctx_t ctx, const Array &dest,
                 const Array &source, std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride,
                 std::size_t count, int pe) {
  ibget(routine, width, ctx, dest, source, dest_stride, source_stride, 1, count, pe);
}

// A stride that overflows becomes one that no range check lets through.
Blocks blocks_of(std::size_t width, std::size_t block, std::size_t count, std::ptrdiff_t stride);

template <class T, AtomicOp Op>
void atomic_fetch_update_nbi(Routine routine, shmem_ctx_t ctx, T *fetched, const T *word, T value,
                             int pe, T expected = {}) {
  if (can_be_written_later(fetched))
    api::atomic_fetch_update_nbi<T, Op>(routine, ctx, fetched, word, value, pe, expected);
  else
    *fetched = atomic_fetch_update<T, Op>(routine, ctx, word, value, pe, expected);
}

template <class T>
void atomic_fetch_nbi(Routine routine, shmem_ctx_t ctx, T *fetched, const T *word, int pe) {
  atomic_fetch_update_nbi<T, AtomicOp::fetch>(routine, ctx, fetched, word, {}, pe);
}

template <class T>
void atomic_fetch_inc_nbi(Routine routine, shmem_ctx_t ctx, T *fetched, T *word, int pe) {
  atomic_fetch_update_nbi<T, AtomicOp::add>(routine, ctx, fetched, word, 1, pe);
}

template <class T>
void atomic_compare_swap_nbi(Routine routine, shmem_ctx_t ctx, T *fetched, T *word, T expected,
                             T value, int pe) {
  atomic_fetch_update_nbi<T, AtomicOp::compare_swap>(routine, ctx, fetched, word, value, pe,
                                                     expected);
}

} // namespace weft::api::fortran
