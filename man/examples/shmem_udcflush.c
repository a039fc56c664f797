#include <shmem.h>
#include <stdio.h>

static int inbox;

int main(void) {
  shmem_init();
  if (shmem_my_pe() == shmem_n_pes() - 1)
    shmem_int_p(&inbox, 7, 0);
  shmem_barrier_all();
  shmem_udcflush(); /* The barrier was enough. */
  if (shmem_my_pe() == 0)
    printf("inbox holds %d\n", inbox);
  shmem_finalize();
  return 0;
}
