/* Doubles a number on PE 0, for which there is no atomic routine. */
#include <shmem.h>
#include <stdio.h>

static long lock;
static double amount = 1.5;

int main(void) {
  shmem_init();
  shmem_set_lock(&lock);
  shmem_double_p(&amount, 2 * shmem_double_g(&amount, 0), 0);
  shmem_clear_lock(&lock);
  shmem_barrier_all();
  if (shmem_my_pe() == 0)
    printf("the amount is %.1f\n", amount);
  shmem_finalize();
  return 0;
}
