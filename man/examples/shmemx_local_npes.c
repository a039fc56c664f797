#include <shmemx.h>
#include <stdio.h>

int main(void) {
  int leader = 0;
  shmem_init();
  shmemx_local_pes(&leader, 1);
  if (shmem_my_pe() == leader)
    printf("PE %d leads a host of %d\n", leader, shmemx_local_npes());
  shmem_finalize();
  return 0;
}
