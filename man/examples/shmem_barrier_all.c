/* Moves values round a ring, three steps. */
#include <shmem.h>
#include <stdio.h>

static int inbox;

int main(void) {
  shmem_init();
  int me = shmem_my_pe(), value = me;
  for (int step = 0; step < 3; ++step) {
    shmem_int_p(&inbox, value, (me + 1) % shmem_n_pes());
    shmem_barrier_all(); /* Every put has arrived. */
    value = inbox;
    shmem_sync_all(); /* Every inbox has been read. */
  }
  printf("PE %d ends with %d\n", me, value);
  shmem_finalize();
  return 0;
}
