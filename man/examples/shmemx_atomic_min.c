#include <shmemx.h>
#include <stdio.h>

static double shortest = 100, total;

int main(void) {
  shmem_init();
  const double length = 7.5 - shmem_my_pe();
  shmemx_double_atomic_min(&shortest, length, 0);
  shmemx_double_atomic_add(&total, length, 0);
  shmem_barrier_all();
  if (shmem_my_pe() == 0)
    printf("the shortest is %.1f of %.1f\n", shortest, total);
  shmem_finalize();
  return 0;
}
