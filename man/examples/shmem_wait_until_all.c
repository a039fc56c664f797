/* PE 0 takes the PEs' reports in the order in which they arrive. */
#include <shmem.h>
#include <stdio.h>

int main(void) {
  shmem_init();
  int me = shmem_my_pe(), count = shmem_n_pes();
  int *reports = shmem_calloc(count, sizeof *reports);
  int *taken = shmem_calloc(count, sizeof *taken);
  shmem_int_atomic_set(&reports[me], 50 + me, 0);
  if (me == 0) {
    size_t pe;
    while ((pe = shmem_int_wait_until_any(reports, count, taken, SHMEM_CMP_GT, 0)) != SIZE_MAX) {
      printf("PE %zu reports %d\n", pe, reports[pe]);
      taken[pe] = 1;
    }
  }
  shmem_free(taken);
  shmem_free(reports);
  shmem_finalize();
  return 0;
}
