/* A small job for many PEs: a sum, then more collectives and puts if there is an argument. */
#include "../support/scenario.h"

#include <shmem.h>

enum { most_pes = 1024 };

static long mine, result, received[most_pes];

static void gather_and_broadcast(int me, int pes) {
  shmem_long_fcollect(SHMEM_TEAM_WORLD, received, &mine, 1);
  for (int pe = 0; pe < pes; ++pe)
    CHECK(received[pe] == pe + 1);
  shmem_long_broadcast(SHMEM_TEAM_WORLD, &result, &mine, 1, pes - 1);
  CHECK(result == pes && mine == me + 1);
}

static void put_to_all(int me, int pes) {
  long *from = shmem_calloc(pes, sizeof *from);
  for (int pe = 0; pe < pes; ++pe)
    shmem_long_p(from + me, (long)me * pes + pe, pe);
  shmem_barrier_all();
  for (int pe = 0; pe < pes; ++pe)
    CHECK(from[pe] == (long)pe * pes + me);
  shmem_free(from);
}

int main(int argc, char **argv) {
  (void)argv;
  shmem_init();
  const int me = shmem_my_pe(), pes = shmem_n_pes();
  CHECK(pes <= most_pes);
  mine = me + 1;
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &result, &mine, 1);
  CHECK(result == (long)pes * (pes + 1) / 2);
  if (me == 0)
    printf("%ld\n", result);
  if (argc > 1) {
    gather_and_broadcast(me, pes);
    put_to_all(me, pes);
  }
  shmem_finalize();
  return 0;
}
