/* The specification's tables of types, as lists that call X(name, type). Also read as C. */
#pragma once

#include <stddef.h>
#include <stdint.h>

// clang-format off
#define BITWISE_ATOMIC_TYPES(X) \
  X(uint, unsigned) X(ulong, unsigned long) X(ulonglong, unsigned long long) \
  X(int32, int32_t) X(int64, int64_t) X(uint32, uint32_t) X(uint64, uint64_t)
#define PLAIN_SIGNED_TYPES(X) X(int, int) X(long, long) X(longlong, long long)
#define STANDARD_ATOMIC_TYPES(X) BITWISE_ATOMIC_TYPES(X) PLAIN_SIGNED_TYPES(X) \
  X(size, size_t) X(ptrdiff, ptrdiff_t)
#define EXTENDED_ATOMIC_TYPES(X) STANDARD_ATOMIC_TYPES(X) X(float, float) X(double, double)

#define WAIT_TYPES(X) STANDARD_ATOMIC_TYPES(X) X(short, short) X(ushort, unsigned short)

#define INTEGER_TYPES(X) WAIT_TYPES(X) \
  X(char, char) X(schar, signed char) X(uchar, unsigned char) \
  X(int8, int8_t) X(int16, int16_t) X(uint8, uint8_t) X(uint16, uint16_t)
#define REAL_TYPES(X) X(float, float) X(double, double) X(longdouble, long double)
#define COMPLEX_TYPES(X) X(complexf, std::complex<float>) X(complexd, std::complex<double>)
#define RMA_TYPES(X) INTEGER_TYPES(X) REAL_TYPES(X)

/* The integers of the active-set reductions and of shmem_wait. */
#define OLD_INTEGER_TYPES(X) X(short, short) PLAIN_SIGNED_TYPES(X)

/* The integers that Open MPI has further names for. */
#define OPEN_MPI_WORD_TYPES(X) X(int32, int32_t) X(int64, int64_t)
#define OPEN_MPI_TYPES(X) X(int16, int16_t) OPEN_MPI_WORD_TYPES(X)

/* The routines that have a number of bits in place of a type. */
#define RMA_BITS(X) X(8) X(16) X(32) X(64) X(128)
// clang-format on
