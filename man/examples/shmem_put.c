/* Each PE sends three numbers to the next in a ring. */
#include <shmem.h>
#include <stdio.h>

static int inbox[3];

int main(void) {
  shmem_init();
  int me = shmem_my_pe();
  int message[3] = {me, me + 10, me + 20};
  shmem_int_put(inbox, message, 3, (me + 1) % shmem_n_pes());
  shmem_barrier_all();
  printf("PE %d received %d %d %d\n", me, inbox[0], inbox[1], inbox[2]);
  shmem_finalize();
  return 0;
}
