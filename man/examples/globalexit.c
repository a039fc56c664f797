#include <shmem-compat.h>
#include <stdio.h>

int main(void) {
  shmem_init();
  if (my_pe() == num_pes() - 1) {
    printf("PE %d ends the job\n", my_pe());
    globalexit(0);
  }
  shmem_finalize();
}
