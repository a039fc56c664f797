/* Integrates x * x from 0 to 3. */
#include <shmem.h>
#include <stdio.h>

static double area;

int main(void) {
  shmem_init();
  for (int i = shmem_my_pe(); i < 3000; i += shmem_n_pes()) {
    double x = (i + 0.5) / 1000;
    area += x * x / 1000;
  }
  shmem_double_sum_reduce(SHMEM_TEAM_WORLD, &area, &area, 1);
  if (shmem_my_pe() == 0)
    printf("the area is %.3f\n", area);
  shmem_finalize();
  return 0;
}
