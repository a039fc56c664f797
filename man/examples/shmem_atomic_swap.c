/* Keeps the largest of the PEs' bids on PE 0. */
#include <shmem.h>
#include <stdio.h>

static long best;

int main(void) {
  shmem_init();
  long bid = 100 + shmem_my_pe();
  long seen = shmem_long_atomic_fetch(&best, 0);
  while (seen < bid) {
    long before = shmem_long_atomic_compare_swap(&best, seen, bid, 0);
    seen = before == seen ? bid : before;
  }
  shmem_barrier_all();
  if (shmem_my_pe() == 0)
    printf("the best bid is %ld\n", best);
  shmem_finalize();
  return 0;
}
