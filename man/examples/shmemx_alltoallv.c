#include <shmemx.h>
#include <stdio.h>

enum { MOST_PES = 64 };

int main(void) {
  static char letters[MOST_PES], target[MOST_PES * MOST_PES];
  static size_t s_offsets[MOST_PES], s_sizes[MOST_PES], t_size;
  static long sync[SHMEM_ALLTOALL_SYNC_SIZE];
  shmem_init();
  const int me = shmem_my_pe(), n = shmem_n_pes() < MOST_PES ? shmem_n_pes() : MOST_PES;
  for (int pe = 0; pe < n; pe++) {
    letters[pe] = (char)('a' + me % 26);
    s_sizes[pe] = pe + 1;
  }
  if (me < n) {
    shmemx_alltoallv_packed(target, sizeof target, &t_size, letters, s_offsets, s_sizes, 0, 0, n,
                            sync);
    printf("PE %d has %.*s\n", me, (int)t_size, target);
  }
  shmem_finalize();
  return 0;
}
