/* Each OpenMP thread draws tickets from every PE through a private context. */
#include "../support/scenario.h"

#include <shmem.h>

enum { threads = 4, draws = 200 };

int main(void) {
  static long counter, own_sum, sum;
  int provided = 0;
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
  CHECK(provided == SHMEM_THREAD_MULTIPLE);
  const long pes = shmem_n_pes(), tickets = pes * threads * draws;

#pragma omp parallel num_threads(threads) reduction(+ : own_sum)
  {
    shmem_ctx_t context;
    CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context) == 0);
    for (int i = 0; i < draws * pes; ++i)
      own_sum += shmem_ctx_long_atomic_fetch_inc(context, &counter, (int)(i % pes));
    shmem_ctx_destroy(context);
  }

  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, &own_sum, 1);
  CHECK(counter == tickets && sum == pes * tickets * (tickets - 1) / 2);
  shmem_finalize();
  puts("ok");
  return 0;
}
