#include <shmemx.h>
#include <stdio.h>

int main(void) {
  static long halo[2];
  shmem_init();
  int me = shmem_my_pe();
  long edge[2] = {me, me + 10};
  shmemx_long_put_nb(halo, edge, 2, (me + 1) % shmem_n_pes());
  shmem_barrier_all();
  printf("PE %d has the halo %ld %ld\n", me, halo[0], halo[1]);
  shmem_finalize();
  return 0;
}
