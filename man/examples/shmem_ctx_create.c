/* Completes an urgent put without waiting for a large one. */
#include <shmem.h>
#include <stdio.h>

static char bulk[1 << 20], outgoing[1 << 20];
static int urgent;

int main(void) {
  shmem_ctx_t express;
  shmem_init();
  if (shmem_ctx_create(SHMEM_CTX_PRIVATE, &express) != 0)
    return 1;
  int next = (shmem_my_pe() + 1) % shmem_n_pes();
  shmem_putmem_nbi(bulk, outgoing, sizeof bulk, next);
  shmem_ctx_int_p(express, &urgent, 5, next);
  shmem_ctx_quiet(express);
  shmem_sync_all();
  printf("urgent is %d\n", urgent);
  shmem_ctx_destroy(express);
  shmem_finalize();
  return 0;
}
