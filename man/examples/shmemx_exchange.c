#include <shmemx.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  shmem_init();
  const int me = shmem_my_pe(), n = shmem_n_pes();
  const void *sources[n];
  size_t sizes[n], received_sizes[n], total = 0;
  for (int pe = 0; pe < n; pe++) {
    sources[pe] = me % 2 ? "weft" : "warp";
    sizes[pe] = pe == me ? 0 : 4;
  }
  char *text = shmemx_exchange(SHMEM_TEAM_WORLD, sources, sizes, received_sizes);
  for (int pe = 0; pe < n; pe++)
    total += received_sizes[pe];
  printf("PE %d has %.*s\n", me, (int)total, text);
  free(text);
  shmem_finalize();
  return 0;
}
