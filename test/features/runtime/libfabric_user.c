/* Stands for an MPI that starts after Weft: it prints a size that Weft would have tuned. */
#include <rdma/fabric.h>
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "after_weft") == 0)
    shmem_init();
  struct fi_info *hints = fi_allocinfo(), *found = NULL;
  hints->fabric_attr->prov_name = strdup("tcp;ofi_rxm");
  if (fi_getinfo(fi_version(), NULL, NULL, 0, hints, &found) != 0)
    return 1;
  printf("%zu %s\n", found->tx_attr->inject_size, getenv("FI_UNIVERSE_SIZE") ? "set" : "unset");
}
