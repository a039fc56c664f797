// What Fortran's routines need beyond C's.
#pragma once

#include "api/setup.hpp"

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

void info_get_name(Routine routine, char *name, std::size_t length);

void shpalloc(Routine routine, void **block, int words, int *status, int aborts);
void shpclmove(Routine routine, void **block, int words, int *status, int aborts);
void shpdeallc(Routine routine, void **block, int *status, int aborts);

} // namespace weft::api
