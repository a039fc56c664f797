/* Usage: parent COMMAND
 * PE 0 runs a shell command while the job is up. */
#include "../support/scenario.h"

#include <shmem.h>

int main(int argc, char **argv) {
  CHECK(argc == 2);
  shmem_init();
  if (shmem_my_pe() == 0)
    CHECK(system(argv[1]) == 0); /* NOLINT(cert-env33-c) */
  shmem_finalize();
  return 0;
}
