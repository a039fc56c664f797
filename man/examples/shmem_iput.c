/* Writes a vector into column 2 of PE 0's matrix. */
#include <shmem.h>
#include <stdio.h>

static int matrix[3][4];

int main(void) {
  const int column[3] = {7, 8, 9};
  shmem_init();
  if (shmem_my_pe() == shmem_n_pes() - 1)
    shmem_int_iput(&matrix[0][2], column, 4, 1, 3, 0);
  shmem_barrier_all();
  if (shmem_my_pe() == 0)
    printf("column 2 is %d %d %d\n", matrix[0][2], matrix[1][2], matrix[2][2]);
  shmem_finalize();
  return 0;
}
