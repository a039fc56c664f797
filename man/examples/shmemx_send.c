#include <shmemx.h>
#include <stdio.h>

int main(void) {
  shmem_init();
  shmemx_send("ready", 5, 0);
  for (int count = 0; shmem_my_pe() == 0 && count < shmem_n_pes(); count++) {
    char text[80];
    shmemx_status_t status;
    shmemx_recv(text, sizeof text, SHMEMX_ANY_PE, &status);
    printf("PE %d is %.*s\n", status.pe, (int)status.size, text);
  }
  shmem_finalize();
  return 0;
}
