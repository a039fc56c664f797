#include <shmemx.h>
#include <stdio.h>

static int32_t flags;

int main(void) {
  shmem_init();
  shmemx_int32_atomic_or(&flags, 1 << shmem_my_pe() % 8, 0);
  shmem_barrier_all();
  if (shmem_my_pe() == 0)
    printf("the flags are %d\n", (int)shmemx_int32_g(&flags, 0));
  shmem_finalize();
}
