/* What the routines of <weft/inline.h> are made of: the library's hot path, in C89. */
#ifndef WEFT_SHORTCUT_H
#define WEFT_SHORTCUT_H

#include <stdint.h>
#include <weft/layout.h>

#pragma GCC system_header

/* Such a definition is used for calls alone. The routine's address is still the library's. */
#define WEFT_INLINE extern __inline__ __attribute__((__gnu_inline__, __always_inline__))

/* Other counts get a plain call, with no test before it. */
#define WEFT_IS_ONE(count) (__builtin_constant_p(count) && (count) == 1)

__attribute__((__weak__)) struct weft_layout weft_layout_1;

/* Stands on both sides of each access, so that the compiler moves, merges and drops no more than
 * it could around a call. */
WEFT_INLINE void weft_compiler_barrier(void) { __asm__ __volatile__("" : : : "memory"); }

WEFT_INLINE size_t weft_offset_in(int segment, const void *address) {
  return (uintptr_t)address - (uintptr_t)weft_layout_1.segments[segment].start;
}

WEFT_INLINE int weft_holds(int segment, size_t offset, size_t bytes) {
  /* Relaxed: a thread that was handed a new block has synchronised with the one that got it. */
  const size_t size = __atomic_load_n(&weft_layout_1.segments[segment].size, __ATOMIC_RELAXED);
  return __builtin_expect(offset < size, 1) && __builtin_expect(offset + bytes <= size, 1);
}

WEFT_INLINE void *weft_mapping_of(int segment, size_t offset, unsigned pe) {
  /* Relaxed: the kernel has made a mapping, for every thread, before its base is stored. */
  char *base = __atomic_load_n(&weft_layout_1.table[pe].of_segment[segment], __ATOMIC_RELAXED);
  if (__builtin_expect(!base, 0))
    return NULL;
  if (!(base + offset))
    __builtin_unreachable(); /* Lets the caller's test for null merge with the one above. */
  return base + offset;
}

WEFT_INLINE void *weft_translate(const void *address, size_t bytes, unsigned pe, unsigned reach) {
  size_t offset;
  weft_compiler_barrier();
  if (__builtin_expect(pe >= reach, 0))
    return NULL;
  offset = weft_offset_in(WEFT_HEAP, address);
  if (weft_holds(WEFT_HEAP, offset, bytes))
    return weft_mapping_of(WEFT_HEAP, offset, pe);
  offset = weft_offset_in(WEFT_GLOBALS, address);
  if (weft_holds(WEFT_GLOBALS, offset, bytes))
    return weft_mapping_of(WEFT_GLOBALS, offset, pe);
  return NULL;
}

/* Where a PE's copy of a symmetric object is mapped here, or null if the library must be called. */
WEFT_INLINE void *weft_shortcut(const void *address, size_t bytes, int pe) {
  return weft_translate(address, bytes, (unsigned)pe, weft_layout_1.reach);
}

WEFT_INLINE void *weft_atomic_shortcut(const void *address, size_t bytes, int pe) {
  return weft_translate(address, bytes, (unsigned)pe, weft_layout_1.atomic_reach);
}

/* Words that may lie at any address, in an object of any type. */
typedef uint16_t weft_word16 __attribute__((__aligned__(1), __may_alias__));
typedef uint32_t weft_word32 __attribute__((__aligned__(1), __may_alias__));
typedef uint64_t weft_word64 __attribute__((__aligned__(1), __may_alias__));

/* A word is written exactly once, even without optimisation. memmove may store it twice, and the
 * second store could undo what a PE that had seen the first wrote back. */
WEFT_INLINE void weft_copy(void *dest, const void *source, size_t bytes) {
  if (bytes == 8)
    *(weft_word64 *)dest = *(const weft_word64 *)source;
  else if (bytes == 4)
    *(weft_word32 *)dest = *(const weft_word32 *)source;
  else if (bytes == 2)
    *(weft_word16 *)dest = *(const weft_word16 *)source;
  else if (bytes == 1)
    *(char *)dest = *(const char *)source;
  else
    __builtin_memmove(dest, source, bytes);
}

/* A get that reads a flag is complete before a later get reads the data. */
WEFT_INLINE void weft_order_later_loads(void) { __atomic_thread_fence(__ATOMIC_ACQUIRE); }

/* shmem_fence orders only stores, yet an atomic fetch after it must follow earlier puts. */
WEFT_INLINE void weft_follow_earlier_stores(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

#endif
