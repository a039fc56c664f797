#include <shmemx.h>
#include <stdio.h>

int main(void) {
  shmem_init();
  const int me = shmem_my_pe(), ends[] = {shmem_n_pes() - 1, 0};
  if (ends[0] != ends[1] && (me == ends[0] || me == ends[1])) {
    shmem_team_t pair;
    shmemx_team_create(ends, 2, NULL, 0, &pair);
    printf("PE %d is number %d\n", me, shmem_team_my_pe(pair));
    shmem_team_destroy(pair);
  }
  shmem_finalize();
  return 0;
}
