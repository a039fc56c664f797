#include <shmemx.h>
#include <stdio.h>

int main(void) {
  shmem_team_t all, half;
  shmem_init();
  shmemx_team_create_strided(0, 1, shmem_n_pes(), &all);
  shmemx_team_split(all, shmem_my_pe() % 2, 0, &half);
  printf("PE %d is one of %d\n", shmem_my_pe(), shmem_team_n_pes(half));
  shmemx_team_destroy(&half);
  shmemx_team_destroy(&all);
  shmem_finalize();
  return 0;
}
