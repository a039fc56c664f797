// Awkward arguments to the C++ overloads. Each comment names the routine that must be chosen.
extern "C" { // As programs do that were written for a header without its own.
#include <shmem.h>
}

#include <complex>

static int64_t wide;
static volatile long flag;
static std::complex<double> large;
static std::complex<float> small;
static long work[SHMEM_SYNC_SIZE];

int main() {
  shmem_team_t team = SHMEM_TEAM_WORLD;
  shmem_atomic_compare_swap(&wide, 0, 1, 0);           /* shmem_long_atomic_compare_swap */
  shmem_p(SHMEM_CTX_DEFAULT, &wide, 1, 0);             /* shmem_ctx_long_p */
  shmem_wait_until(&flag, SHMEM_CMP_EQ, 0);            /* shmem_long_wait_until */
  ::shmem_long_test(&flag, SHMEM_CMP_EQ, 0);           /* shmem_long_test */
  shmem_sum_reduce(team, &large, &large, 1);           /* shmem_complexd_sum_reduce */
  shmem_sum_exscan(team, &small, &small, 1);           /* shmem_complexf_sum_exscan */
  shmem_complexf_prod_reduce(team, &small, &small, 1); /* shmem_complexf_prod_reduce */
  shmem_sync(team);                                    /* shmem_team_sync */
  shmem_sync(0, 0, 1, work);                           /* shmem_sync */

  shmem_complexd_sum_to_all(&large, &large, 1, 0, 0, 1, &large, work);
  /* shmem_complexd_sum_to_all */
}
