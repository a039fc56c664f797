// What Fortran's routines need beyond C's.
#pragma once

#include "api/setup.hpp"
#include "api/transfers.hpp"

#include <cfloat>

namespace weft::api {

using Logical = int;

// REAL*16. It is packed because the processor's instructions for it demand an alignment that
// neither a COMMON block nor a message has.
struct [[gnu::packed]] Quad {
#if LDBL_MANT_DIG == 113
  long double value;
#else
  __float128 value;
#endif
  friend bool operator<(Quad left, Quad right) { return left.value < right.value; }
  friend Quad operator+(Quad left, Quad right) { return {left.value + right.value}; }
  friend Quad operator*(Quad left, Quad right) { return {left.value * right.value}; }
};

// Some programs leave the argument out, so it is never read.
inline void start_pes(Routine routine, void * /*npes*/) { start_pes(routine, 0); }

// For a section with gaps or an expression, a compiler passes a temporary, which lasts only for the
// call. So an _nbi routine finishes with the local buffer before it returns, unless that lies where
// no temporary can. An explicit interface tells no more: a contiguous dummy argument may itself be
// a temporary of the caller's.
inline bool can_be_read_later(const void *buffer) {
  // A global will not do, since gfortran keeps a large result of MATMUL in static memory.
  const memory::Segment &heap = runtime::global.segments[memory::heap_segment];
  return heap.holds(heap.offset_of(buffer), 1);
}

// The copy of a section is on the stack or from malloc.
inline bool can_be_written_later(const void *buffer) {
  return runtime::global.segments.locate(buffer, 1).has_value();
}

template <class T>
[[gnu::always_inline]] inline void fortran_put_nbi(Routine routine, shmem_ctx_t ctx, void *dest,
                                                   const void *source, std::size_t count, int pe) {
  if (can_be_read_later(source))
    put_nbi<T>(routine, ctx, dest, source, count, pe);
  else
    put<T>(routine, ctx, dest, source, count, pe);
}

template <class T>
[[gnu::always_inline]] inline void fortran_get_nbi(Routine routine, shmem_ctx_t ctx, void *dest,
                                                   const void *source, std::size_t count, int pe) {
  if (can_be_written_later(dest))
    get_nbi<T>(routine, ctx, dest, source, count, pe);
  else
    get<T>(routine, ctx, dest, source, count, pe);
}

void info_get_name(Routine routine, char *name, std::size_t length);

void shpalloc(Routine routine, void **block, int words, int *status, int aborts);
void shpclmove(Routine routine, void **block, int words, int *status, int aborts);
void shpdeallc(Routine routine, void **block, int *status, int aborts);

} // namespace weft::api
