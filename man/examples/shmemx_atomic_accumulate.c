#include <shmemx.h>
#include <stdio.h>

static double force[3];

int main(void) {
  const double pull[3] = {0.5, 0, -2};
  shmem_init();
  shmemx_double_atomic_accumulate(force, pull, 3, SHMEMX_OP_SUM, 0);
  shmem_barrier_all();
  if (shmem_my_pe() == 0)
    printf("the force is %g %g %g\n", force[0], force[1], force[2]);
  shmem_finalize();
  return 0;
}
