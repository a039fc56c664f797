/* The PEs make COUNT fetch-adds in all, each on the counter of its opposite PE. PE 0 prints the sum
 * of the counters. Every fetched value is checked, so one that is lost or applied twice shows. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

static long counter, total;

int main(int argc, char **argv) {
  shmem_init();
  const long count = argc > 1 ? strtol(argv[1], NULL, 10) / shmem_n_pes() : 0;
  for (long done = 0; done < count; done++) {
    const long earlier =
        shmem_long_atomic_fetch_add(&counter, 1, shmem_n_pes() - 1 - shmem_my_pe());
    if (earlier != done) {
      printf("fetch-add %ld returned %ld\n", done, earlier);
      shmem_global_exit(1);
    }
  }
  shmem_barrier_all();
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &total, &counter, 1);
  if (shmem_my_pe() == 0)
    printf("%ld\n", total);
  shmem_finalize();
  return 0;
}
