/* Usage: communicators SCENARIO
 * The even and the odd ranks of an MPI job each start a job of Weft's, numbered backwards. */
#include "../support/scenario.h"

#include <mpi.h>
#include <shmemx.h>
#include <threads.h>

static MPI_Comm half;
static shmemx_init_attr_t attr;
static int world_rank;

static int allgather(void *dest, const void *source, size_t size, void *comm) {
  return MPI_Allgather(source, (int)size, MPI_BYTE, dest, (int)size, MPI_BYTE, *(MPI_Comm *)comm);
}

static void start(void) { CHECK(shmemx_init_attr(&attr, SHMEM_THREAD_SINGLE, NULL) == 0); }

static void ring(void) {
  static int previous, sum;
  start();
  const int me = shmem_my_pe(), pes = shmem_n_pes();
  int *own = shmem_malloc(sizeof *own);
  *own = world_rank;
  shmem_int_p(&previous, world_rank, (me + 1) % pes);
  shmem_barrier_all();
  shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &sum, own, 1);
  printf("rank %d is PE %d of %d, follows rank %d, sums %d, shares with %d\n", world_rank, me, pes,
         previous, sum, shmem_team_n_pes(SHMEM_TEAM_SHARED));
  fflush(stdout);
  shmem_free(own);
  shmem_finalize();
}

static void twice(void) {
  ring();
  ring();
}

static void no_finalize(void) { start(); }

static void slow_handler(void) {
  const struct timespec pause = {.tv_nsec = 200 * 1000 * 1000};
  thrd_sleep(&pause, NULL);
  puts("the exit handler has finished");
}

static void global_exit(void) {
  start();
  if (world_rank == 0) {
    atexit(slow_handler);
    shmem_global_exit(7);
  }
  shmem_barrier_all();
  MPI_Barrier(MPI_COMM_WORLD);
}

static void bad_number(void) {
  attr.my_pe = attr.n_pes;
  start();
}

static void wrong_order(void) {
  attr.my_pe = attr.n_pes - 1 - attr.my_pe;
  start();
}

static void other_job(void) {
  start();
  shmem_finalize();
  wrong_order();
}

static int fail(void *dest, const void *source, size_t size, void *comm) {
  return allgather(dest, source, size, comm) + 13;
}

static void failing(void) {
  attr.allgather = fail;
  start();
}

static void no_function(void) {
  attr.allgather = NULL;
  start();
}

int main(int argc, char **argv) {
  static const struct plain_scenario scenarios[] = {SCENARIO(ring),        SCENARIO(twice),
                                                    SCENARIO(no_finalize), SCENARIO(global_exit),
                                                    SCENARIO(bad_number),  SCENARIO(wrong_order),
                                                    SCENARIO(other_job),   SCENARIO(failing),
                                                    SCENARIO(no_function), {0}};
  CHECK(argc == 2);
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, -world_rank, &half);
  attr = (shmemx_init_attr_t){.allgather = allgather, .argument = &half};
  MPI_Comm_rank(half, &attr.my_pe);
  MPI_Comm_size(half, &attr.n_pes);
  run_plain_scenario(scenarios, argv[1]);
  MPI_Finalize();
  return 0;
}
