/* All that a program built with -finline-shmem knows of the library's insides.
 *
 * The layout's version is the number in the variable's name, and any change to these types or to
 * their meaning takes a new number. The program and the library each define the variable, and the
 * dynamic linker makes the two one. So a library with another version, or none, leaves the
 * program's at zero, which sends every call to the library. */
#ifndef WEFT_LAYOUT_H
#define WEFT_LAYOUT_H

#include <stddef.h>

enum { WEFT_HEAP, WEFT_GLOBALS };

/* A range of this PE's symmetric memory. The heap's grows. */
struct weft_segment {
  char *start;
  size_t size;
};

/* Where one PE's segments are mapped here. A null entry may be filled at any time. */
struct weft_bases {
  char *of_segment[4];
};

/* It has a cache line to itself, since it lies among globals that other PEs write. */
struct __attribute__((__aligned__(64))) weft_layout {
  unsigned reach;        /* Puts and gets may use the table for PEs below this. */
  unsigned atomic_reach; /* The same for atomics. */
  const struct weft_segment *segments;
  const struct weft_bases *table;
};

#ifdef __cplusplus
extern "C" {
#endif

extern struct weft_layout weft_layout_1 __attribute__((__visibility__("default")));

#ifdef __cplusplus
}
#endif

#endif
