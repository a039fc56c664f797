/* Each PE searches its own share. The one that finds the answer stops the rest. */
#include <shmem.h>
#include <stdio.h>

int main(void) {
  shmem_init();
  for (long root = shmem_my_pe(); root < 1000000; root += shmem_n_pes()) {
    if (root * root == 1522756) {
      printf("the square root is %ld\n", root);
      shmem_global_exit(0);
    }
  }
  shmem_finalize();
  return 0;
}
