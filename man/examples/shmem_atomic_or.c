/* Each PE sets its own bit on PE 0. */
#include <shmem.h>
#include <stdio.h>

static unsigned present;

int main(void) {
  shmem_init();
  shmem_uint_atomic_or(&present, 1U << shmem_my_pe() % 32, 0);
  shmem_barrier_all();
  if (shmem_my_pe() == 0)
    printf("the mask is %#x\n", present);
  shmem_finalize();
  return 0;
}
