#include <shmemx.h>
#include <stdio.h>

int main(void) {
  char text[16] = "";
  shmemx_region_t region;
  shmem_init();
  if (shmem_my_pe() == 0) {
    shmemx_register(text, sizeof text, &region);
    shmemx_send(&region, sizeof region, 1);
    shmemx_recv(NULL, 0, 1, NULL);
    shmemx_deregister(&region);
    printf("the stack holds %s\n", text);
  } else if (shmem_my_pe() == 1) {
    shmemx_recv(&region, sizeof region, 0, NULL);
    shmemx_region_put(&region, 0, "a greeting", 10);
    shmemx_send(NULL, 0, 0);
  }
  shmem_finalize();
  return 0;
}
