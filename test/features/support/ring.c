/* Each PE tells the next its number, and says where it runs. */
#define _DEFAULT_SOURCE
#include "scenario.h"

#include <shmem.h>
#include <unistd.h>

int main(void) {
  static int previous = -1;
  char host[256];
  CHECK(gethostname(host, sizeof host) == 0);
  shmem_init();
  const int me = shmem_my_pe();
  shmem_int_p(&previous, me, (me + 1) % shmem_n_pes());
  shmem_barrier_all();
  printf("PE %d on %s follows PE %d\n", me, host, previous);
  shmem_finalize();
  return 0;
}
