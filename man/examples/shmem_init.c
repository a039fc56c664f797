#include <shmem.h>
#include <stdio.h>

int main(void) {
  int provided;
  if (shmem_init_thread(SHMEM_THREAD_FUNNELED, &provided) != 0)
    return 1;
  if (shmem_my_pe() == 0)
    printf("funneled threads are %s\n", provided >= SHMEM_THREAD_FUNNELED ? "allowed" : "refused");
  shmem_finalize();
  return 0;
}
