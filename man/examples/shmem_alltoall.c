/* Transposes a matrix of which each PE holds one row. */
#include <shmem.h>
#include <stdio.h>

int main(void) {
  shmem_init();
  int me = shmem_my_pe(), count = shmem_n_pes();
  int *row = shmem_malloc(count * sizeof *row);
  int *column = shmem_malloc(count * sizeof *column);
  for (int j = 0; j < count; ++j)
    row[j] = 10 * me + j;
  shmem_int_alltoall(SHMEM_TEAM_WORLD, column, row, 1);
  printf("column %d ends with %d\n", me, column[count - 1]);
  shmem_free(column);
  shmem_free(row);
  shmem_finalize();
  return 0;
}
