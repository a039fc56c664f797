#include <shmemx.h>
#include <stdio.h>

static int slots[64];

int main(void) {
  shmem_init();
  const int me = shmem_my_pe(), result = 100 + me;
  if (me > 0 && me < 64)
    shmemx_int_put_notify(&slots[me], &result, 1, me, 0);
  for (int count = 1; me == 0 && count < shmem_n_pes() && count < 64; count++) {
    uint64_t slot;
    int pe;
    shmemx_notify_wait(&slot, &pe);
    printf("PE %d has sent %d\n", pe, slots[slot]);
  }
  shmem_finalize();
  return 0;
}
