/* Calls that the tests use, for a C library that is too old to have them. */
#ifndef OLD_GLIBC_H
#define OLD_GLIBC_H

#include <malloc.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 33)
#define mallinfo2 mallinfo
#endif

#if !__GLIBC_PREREQ(2, 34)
static inline void closefrom(int first) {
  for (long file = first, end = sysconf(_SC_OPEN_MAX); file < end; file++)
    close((int)file);
}
#endif

#endif
