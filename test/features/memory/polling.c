/* Two PEs take turns, and wait for their turn with each kind of fetching atomic. If that kept the
 * processor, then on a shared one the turns would take minutes of time slices. */
#include <shmem.h>
#include <stdio.h>

enum { kinds = 6, turns = 60000 };

static unsigned long my_turn;

static unsigned long look(int kind, int me) {
  switch (kind) {
  case 0: return shmem_atomic_fetch(&my_turn, me);
  case 1: return shmem_atomic_fetch_add(&my_turn, 0, me);
  case 2: return shmem_atomic_fetch_or(&my_turn, 0, me);
  case 3: return shmem_atomic_fetch_and(&my_turn, 1, me);
  case 4: return shmem_atomic_compare_swap(&my_turn, 1, 0, me);
  default: return shmem_atomic_swap(&my_turn, 0, me);
  }
}

int main(void) {
  shmem_init();
  const int me = shmem_my_pe();
  my_turn = me == 0;
  shmem_barrier_all();

  unsigned long taken = 0;
  for (int turn = 0; turn < turns; ++turn) {
    unsigned long seen = 0;
    while (seen == 0)
      seen = look(turn % kinds, me);
    taken += seen;
    shmem_atomic_set(&my_turn, 0, me);
    shmem_quiet();
    shmem_atomic_inc(&my_turn, 1 - me);
  }
  printf("%lu turns\n", taken);
  shmem_finalize();
  return 0;
}
