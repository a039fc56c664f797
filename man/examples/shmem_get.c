/* Each PE reads a position from the next in a ring. */
#include <shmem.h>
#include <stdio.h>

static double position[2];

int main(void) {
  double theirs[2];
  shmem_init();
  int me = shmem_my_pe();
  position[0] = me;
  position[1] = me + 0.5;
  shmem_barrier_all();
  shmem_double_get(theirs, position, 2, (me + 1) % shmem_n_pes());
  printf("PE %d read %.1f %.1f\n", me, theirs[0], theirs[1]);
  shmem_finalize();
  return 0;
}
