#include <shmemx.h>
#include <stdio.h>

static int rows[2][3];

int main(void) {
  int row[3];
  shmem_init();
  for (int i = 0; i < 2 && shmem_my_pe() == 0; ++i) {
    row[0] = row[1] = row[2] = i + 1;
    shmem_int_put_nbi(rows[i], row, 3, shmem_n_pes() - 1);
    shmemx_local_complete();
  }
  shmem_barrier_all();
  if (shmem_my_pe() == shmem_n_pes() - 1)
    printf("the rows end with %d and %d\n", rows[0][2], rows[1][2]);
  shmem_finalize();
}
