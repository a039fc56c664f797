/* Finds where each PE's records begin in a shared file. */
#include <shmem.h>
#include <stdio.h>

static size_t records, offset;

int main(void) {
  shmem_init();
  records = 5 + shmem_my_pe();
  shmem_size_sum_exscan(SHMEM_TEAM_WORLD, &offset, &records, 1);
  printf("PE %d writes %zu records at %zu\n", shmem_my_pe(), records, offset);
  shmem_finalize();
  return 0;
}
