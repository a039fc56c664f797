/* One of the programs of a job. Builds with different -DSHIFT have their variables at different
 * offsets. Each passes its own globals to routines that do not need symmetric memory. */
#include "../support/scenario.h"

#include <shmemx.h>

#ifndef SHIFT
#define SHIFT 1
#endif
#ifndef REST
#define REST 1
#endif

enum { most_pes = 4, block = 20000 }; /* So large that the receiver reads a block in place. */

static struct {
  long shift[SHIFT];
  long sync[SHMEM_SYNC_SIZE];
  long source[most_pes * block];
  long dest[most_pes * block];
  long rest[REST];
} own;
static int me, pes;

static long value(int pe, long index) { return pe * 1000000L + index; }

static void check_blocks(long *received) {
  for (int pe = 0; pe < pes; pe++)
    for (long index = 0; index < block; index++)
      CHECK(received[(long)pe * block + index] == value(pe, (long)me * block + index));
  memset(received, 0, sizeof(long) * pes * block);
}

static void exchanges(void) {
  const void *sources[most_pes];
  size_t offsets[most_pes], sizes[most_pes], received[most_pes];
  for (int pe = 0; pe < pes; pe++) {
    sources[pe] = &own.source[(long)pe * block];
    sizes[pe] = block * sizeof(long);
    offsets[pe] = pe * sizes[pe];
  }
  long *all = shmemx_exchange(SHMEM_TEAM_WORLD, sources, sizes, received);
  check_blocks(all);
  free(all);
  shmemx_alltoallv(own.dest, offsets, received, own.source, offsets, sizes, 0, 0, pes, own.sync);
  check_blocks(own.dest);
  shmemx_alltoallv_packed(own.dest, sizeof own.dest, received, own.source, offsets, sizes, 0, 0,
                          pes, own.sync);
  check_blocks(own.dest);
}

static void collectives(void) {
  shmemx_request_t request =
      shmemx_long_request_alltoall(SHMEM_TEAM_WORLD, own.dest, own.source, block);
  shmemx_request_wait(&request, NULL);
  check_blocks(own.dest);
  shmemx_long_sum_reduce_scatter(SHMEM_TEAM_WORLD, own.dest, own.source, block);
  const long sum_of_pes = pes * (pes - 1) / 2;
  CHECK(own.dest[5] == 1000000 * sum_of_pes + pes * ((long)me * block + 5));
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, own.dest, own.source, block);
  CHECK(own.dest[block - 1] == 1000000 * sum_of_pes + pes * (block - 1L));
  shmem_long_broadcast(SHMEM_TEAM_WORLD, own.dest, own.source, block, 1);
  CHECK(own.dest[block - 1] == value(1, block - 1));
}

static void messages(void) {
  const int before = (me + pes - 1) % pes;
  shmemx_request_t sent = shmemx_request_send(own.source, sizeof own.source, (me + 1) % pes);
  shmemx_recv(own.dest, sizeof own.dest, before, NULL);
  shmemx_request_wait(&sent, NULL);
  for (long index = 0; index < (long)most_pes * block; index++)
    CHECK(own.dest[index] == value(before, index));
}

static void gather(void) {
  if (me == 0)
    shmemx_long_gather(own.dest, own.source, (const size_t[]){0}, (const int[]){1}, 1);
}

static void trigger(void) {
  static uint64_t word;
  if (me == 0)
    shmemx_long_put_when(own.dest, own.source, 1, 1, &word, 0);
}

int main(int argc, char **argv) {
  static const struct plain_scenario scenarios[] = {SCENARIO(exchanges), SCENARIO(collectives),
                                                    SCENARIO(messages),  SCENARIO(gather),
                                                    SCENARIO(trigger),   {0}};
  shmem_init();
  me = shmem_my_pe();
  pes = shmem_n_pes();
  CHECK(pes <= most_pes);
  for (long index = 0; index < (long)most_pes * block; index++)
    own.source[index] = value(me, index);
  for (int word = 1; word < argc; word++)
    run_plain_scenario(scenarios, argv[word]);
  shmem_finalize();
  return 0;
}
