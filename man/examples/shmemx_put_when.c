#include <shmemx.h>
#include <stdio.h>

int main(void) {
  static long token = 0;
  static uint64_t arrived = 0;
  const long first = 42;
  shmem_init();
  const int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes();
  if (me == 0) {
    shmem_long_put_signal(&token, &first, 1, &arrived, 1, SHMEM_SIGNAL_SET, next);
    shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, 1);
    printf("%ld has come round\n", token);
  } else {
    shmemx_request_t relay = shmemx_long_put_signal_when(&token, &token, 1, &arrived, 1,
                                                         SHMEM_SIGNAL_SET, next, &arrived, 1);
    /* This PE could compute here. */
    shmemx_request_wait(&relay, NULL);
  }
  shmem_finalize();
  return 0;
}
