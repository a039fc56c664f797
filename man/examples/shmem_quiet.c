/* The fence keeps the flag from overtaking the data. */
#include <shmem.h>
#include <stdio.h>

static double result;
static int ready;

int main(void) {
  shmem_init();
  if (shmem_my_pe() == shmem_n_pes() - 1) {
    shmem_double_p(&result, 2.5, 0);
    shmem_fence();
    shmem_int_atomic_set(&ready, 1, 0);
  }
  if (shmem_my_pe() == 0) {
    shmem_int_wait_until(&ready, SHMEM_CMP_EQ, 1);
    printf("the result is %.1f\n", result);
  }
  shmem_finalize();
  return 0;
}
