#include <shmemx.h>
#include <stdio.h>

int main(void) {
  static long table[100];
  shmem_init();
  for (int i = 0; i < 100; i++)
    table[i] = 1000 * shmem_my_pe() + i;
  shmem_barrier_all();

  const size_t indices[] = {7, 42, 7};
  const int pes[] = {0, 0, shmem_n_pes() - 1};
  long values[3];
  shmemx_long_gather(values, table, indices, pes, 3);
  printf("the values are %ld %ld %ld\n", values[0], values[1], values[2]);
  shmem_finalize();
  return 0;
}
