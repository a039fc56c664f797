/* Makes a team of all PEs in reverse order. */
#include <shmem.h>
#include <stdio.h>

int main(void) {
  shmem_team_t reversed;
  shmem_init();
  int count = shmem_n_pes();
  if (shmem_team_split_strided(SHMEM_TEAM_WORLD, count - 1, -1, count, NULL, 0, &reversed) != 0)
    return 1;
  printf("PE %d is now %d\n", shmem_my_pe(), shmem_team_my_pe(reversed));
  shmem_team_destroy(reversed);
  shmem_finalize();
  return 0;
}
