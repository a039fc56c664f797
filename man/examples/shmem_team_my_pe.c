/* Finds the first PE of this host. */
#include <shmem.h>
#include <stdio.h>

int main(void) {
  shmem_init();
  int leader = shmem_team_translate_pe(SHMEM_TEAM_SHARED, 0, SHMEM_TEAM_WORLD);
  printf("PE %d is number %d of %d led by PE %d\n", shmem_my_pe(),
         shmem_team_my_pe(SHMEM_TEAM_SHARED), shmem_team_n_pes(SHMEM_TEAM_SHARED), leader);
  shmem_finalize();
  return 0;
}
