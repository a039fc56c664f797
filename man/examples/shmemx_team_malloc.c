#include <shmemx.h>
#include <stdio.h>

int main(void) {
  shmem_init();
  shmem_team_t host = SHMEM_TEAM_SHARED;
  const int leader = shmem_team_translate_pe(host, 0, SHMEM_TEAM_WORLD);
  int *count = shmemx_team_malloc(host, sizeof *count);
  *count = 0;
  shmem_team_sync(host);
  shmem_int_atomic_inc(count, leader);
  shmem_quiet();
  shmem_team_sync(host);
  if (shmem_my_pe() == leader)
    printf("this host has %d PEs\n", *count);
  shmemx_team_free(host, count);
  shmem_finalize();
  return 0;
}
