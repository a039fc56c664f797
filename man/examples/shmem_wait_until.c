/* Passes a baton from each PE to the next. */
#include <shmem.h>
#include <stdio.h>

static int baton;

int main(void) {
  shmem_init();
  int me = shmem_my_pe();
  if (me > 0)
    shmem_int_wait_until(&baton, SHMEM_CMP_NE, 0);
  printf("PE %d runs leg %d\n", me, baton + 1);
  if (me + 1 < shmem_n_pes())
    shmem_int_atomic_set(&baton, baton + 1, me + 1);
  shmem_finalize();
  return 0;
}
