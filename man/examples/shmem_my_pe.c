/* Divides 1000 rows among the PEs. */
#include <shmem.h>
#include <stdio.h>

int main(void) {
  shmem_init();
  int me = shmem_my_pe(), count = shmem_n_pes();
  printf("PE %d has rows %d to %d\n", me, 1000 * me / count, 1000 * (me + 1) / count - 1);
  shmem_finalize();
  return 0;
}
