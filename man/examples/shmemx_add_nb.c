#include <shmemx.h>
#include <stdio.h>

static long next_ticket;

int main(void) {
  long ticket;
  shmem_init();
  shmemx_long_fadd_nb(&ticket, &next_ticket, 10, 0, NULL);
  shmem_quiet();
  printf("ticket %ld\n", ticket);
  shmem_finalize();
}
