#include <shmemx.h>
#include <stdio.h>

static uint32_t bytes;
static long version;

int main(void) {
  shmem_init();
  const int me = shmem_my_pe();
  /* Each of the first four PEs owns one byte. */
  if (me < 4)
    shmemx_uint32_atomic_masked_swap(&bytes, 0xffU << 8 * me, 0xabababab, 0);
  /* The version only rises. */
  shmemx_long_atomic_swap_if(&version, SHMEM_CMP_LT, me + 5, me + 5, 0);
  shmem_barrier_all();
  if (me == 0)
    printf("version %ld has the bytes %x\n", version, bytes);
  shmem_finalize();
  return 0;
}
