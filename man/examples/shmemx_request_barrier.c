#include <shmemx.h>
#include <stdio.h>

static double error, worst;

int main(void) {
  shmem_init();
  error = 0.25 * (shmem_my_pe() + 1);
  shmemx_request_t request = shmemx_double_request_max_reduce(SHMEM_TEAM_WORLD, &worst, &error, 1);
  /* The next step could be computed here. */
  shmemx_request_wait(&request, NULL);
  printf("the worst error is %g\n", worst);
  shmem_finalize();
  return 0;
}
