/* The frame of the program in which test_inline.py tries every inlined routine. C11 and C++11. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned __int128 wide;

static int me, next, previous;
static wide globals[3];

/* These fill every byte of every type, and differ between PEs. */
#define SPREAD(word) ((wide)(word) << 48 | (word))
#define OLD(pe) ((T)(SPREAD(0x1c2c3c4c5c6c7c0cULL) * ((pe) + 1)))
#define NEW(pe) ((T)(SPREAD(0x1a2a3a4a5a6a7a0aULL) * ((pe) + 1)))

/* Each PE makes the call on the middle one of the next PE's three cells. `after` is what that cell
 * must become, in terms of its `old` value and the `value` that was sent. */
#define TRY(name, type, call, after, fetches)                                                      \
  static void try_##name(void *memory) {                                                           \
    typedef type T;                                                                                \
    T *cells = (T *)memory, *cell = cells + 1, old = OLD(me), value = NEW(me), got = 0;            \
    cells[0] = cells[1] = cells[2] = old;                                                          \
    shmem_barrier_all();                                                                           \
    call;                                                                                          \
    shmem_barrier_all();                                                                           \
    value = NEW(previous);                                                                         \
    if (*cell != (T)(after) || cells[0] != old || cells[2] != old ||                               \
        got != ((fetches) ? OLD(next) : 0))                                                        \
      printf("%s is wrong\n", #name);                                                              \
  }

static void try_all(void *memory);

int main(void) {
  shmem_init();
  me = shmem_my_pe();
  next = (me + 1) % shmem_n_pes();
  previous = (me + shmem_n_pes() - 1) % shmem_n_pes();
  try_all(globals);
  try_all(shmem_malloc(sizeof globals));
  printf("PE %d done\n", me);
  shmem_finalize();
  return 0;
}
