#include <shmemx.h>
#include <stdio.h>

static long rows[4][100];

int main(void) {
  long buffers[2][100] = {{0}};
  shmemx_request_t requests[2] = {SHMEMX_REQUEST_NULL, SHMEMX_REQUEST_NULL};
  shmem_init();
  /* One buffer is filled while the other is on its way. */
  for (int row = 0; shmem_my_pe() == 0 && row < 4; row++) {
    shmemx_request_wait(&requests[row % 2], NULL);
    buffers[row % 2][99] = row * row;
    requests[row % 2] = shmemx_long_request_put(rows[row], buffers[row % 2], 100, 1);
  }
  shmemx_request_wait_all(requests, 2, NULL);
  shmem_sync_all();
  if (shmem_my_pe() == 1)
    printf("the last row ends with %ld\n", rows[3][99]);
  shmem_finalize();
  return 0;
}
