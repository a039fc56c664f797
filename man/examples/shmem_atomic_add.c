/* PEs take tasks from a shared counter until none is left. */
#include <shmem.h>
#include <stdio.h>

static long next_task, total;

int main(void) {
  shmem_init();
  long task;
  while ((task = shmem_long_atomic_fetch_inc(&next_task, 0)) < 100)
    shmem_long_atomic_add(&total, task, 0);
  shmem_barrier_all();
  if (shmem_my_pe() == 0)
    printf("the tasks add up to %ld\n", total);
  shmem_finalize();
  return 0;
}
