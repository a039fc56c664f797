#include <shmemx.h>
#include <stdio.h>

static int arrivals;

int main(void) {
  shmem_init();
  shmemx_thread_register();
  shmem_int_atomic_inc(&arrivals, 0);
  shmemx_thread_quiet();
  shmemx_thread_unregister();
  shmem_sync_all();
  if (shmem_my_pe() == 0)
    printf("%d threads have arrived\n", arrivals);
  shmem_finalize();
}
