#include <shmemx.h>
#include <stdio.h>

int main(void) {
  static int owed_to_me;
  shmem_init();
  const int me = shmem_my_pe(), n = shmem_n_pes();
  int *owed = shmem_malloc(n * sizeof *owed);
  for (int pe = 0; pe < n; pe++)
    owed[pe] = 10 * pe + me;
  shmemx_int_sum_reduce_scatter(SHMEM_TEAM_WORLD, &owed_to_me, owed, 1);
  printf("PE %d is owed %d\n", me, owed_to_me);
  shmem_finalize();
  return 0;
}
