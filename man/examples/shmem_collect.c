/* Every PE learns the load of each. */
#include <shmem.h>
#include <stdio.h>

static int load;

int main(void) {
  shmem_init();
  int count = shmem_n_pes();
  int *loads = shmem_malloc(count * sizeof *loads);
  load = 30 + shmem_my_pe();
  shmem_int_fcollect(SHMEM_TEAM_WORLD, loads, &load, 1);
  printf("the loads run from %d to %d\n", loads[0], loads[count - 1]);
  shmem_free(loads);
  shmem_finalize();
  return 0;
}
