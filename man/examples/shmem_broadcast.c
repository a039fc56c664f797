#include <shmem.h>
#include <stdio.h>

static long grid[2];

int main(void) {
  shmem_init();
  if (shmem_my_pe() == 0) {
    grid[0] = 640;
    grid[1] = 480;
  }
  shmem_long_broadcast(SHMEM_TEAM_WORLD, grid, grid, 2, 0);
  printf("PE %d has a grid of %ld by %ld\n", shmem_my_pe(), grid[0], grid[1]);
  shmem_finalize();
  return 0;
}
