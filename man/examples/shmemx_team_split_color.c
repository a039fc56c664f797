#include <shmemx.h>
#include <stdio.h>

int main(void) {
  shmem_team_t team;
  shmem_init();
  const int me = shmem_my_pe();
  /* Teams of up to four, each numbered backwards. */
  shmemx_team_split_color(SHMEM_TEAM_WORLD, me / 4, -me, NULL, 0, &team);
  printf("PE %d is number %d\n", me, shmem_team_my_pe(team));
  shmem_team_destroy(team);
  shmem_finalize();
  return 0;
}
