#include <shmemx.h>
#include <stdio.h>

int main(void) {
  shmem_init();
  double start = shmemx_wtime();
  shmem_barrier_all();
  double seconds = shmemx_wtime() - start;
  if (shmem_my_pe() == 0)
    printf("the barrier took %s a minute\n", seconds < 60 ? "under" : "over");
  shmem_finalize();
  return 0;
}
