#include <shmemx.h>
#include <stdio.h>

static int cells[4] = {5, 6, 7, 8}, *chosen;

int main(void) {
  shmem_init();
  if (shmem_my_pe() == 0) {
    const int *theirs = shmemx_addr_on_pe(&cells[2], 1);
    shmem_putmem(&chosen, &theirs, sizeof theirs, 1);
  }
  shmem_barrier_all();
  if (shmem_my_pe() == 1)
    printf("the chosen cell holds %d\n", *chosen);
  shmem_finalize();
  return 0;
}
