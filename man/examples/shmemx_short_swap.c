#include <shmemx.h>
#include <stdio.h>

int main(void) {
  static short votes[2];
  shmem_init();
  shmemx_short_add(&votes[1], 3, 0);
  shmem_barrier_all();
  if (shmem_my_pe() == 0)
    printf("the votes are %d and %d\n", votes[0], votes[1]);
  shmem_finalize();
  return 0;
}
