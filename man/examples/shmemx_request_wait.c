#include <shmemx.h>
#include <stdio.h>

static int score;

int main(void) {
  int scores[2], sum = 0;
  shmemx_request_t requests[2];
  shmem_init();
  score = 10 + shmem_my_pe();
  shmem_barrier_all();
  requests[0] = shmemx_int_request_get(&scores[0], &score, 1, 0);
  requests[1] = shmemx_int_request_get(&scores[1], &score, 1, shmem_n_pes() - 1);
  /* Use each as it comes. */
  for (size_t i; (i = shmemx_request_wait_any(requests, 2, NULL)) != SIZE_MAX;)
    sum += scores[i];
  printf("the ends add up to %d\n", sum);
  shmem_finalize();
  return 0;
}
