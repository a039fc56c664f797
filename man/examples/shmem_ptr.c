/* Stores straight into PE 0 where that is possible, and puts where it is not. */
#include <shmem.h>
#include <stdio.h>

static double pressure;

int main(void) {
  shmem_init();
  if (shmem_my_pe() == shmem_n_pes() - 1) {
    double *direct = shmem_ptr(&pressure, 0);
    if (direct)
      *direct = 101.3;
    else
      shmem_double_p(&pressure, 101.3, 0);
  }
  shmem_barrier_all();
  if (shmem_my_pe() == 0)
    printf("the pressure is %.1f\n", pressure);
  shmem_finalize();
  return 0;
}
