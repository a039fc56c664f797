#include <shmemx.h>
#include <stdio.h>

enum { PRICE, WEIGHT };

int main(void) {
  shmem_init();
  const int me = shmem_my_pe(), next = (me + 1) % shmem_n_pes();
  int price = 100 + me, weight = 7;
  shmemx_team_send(SHMEM_TEAM_WORLD, &weight, sizeof weight, next, WEIGHT);
  shmemx_team_send(SHMEM_TEAM_WORLD, &price, sizeof price, next, PRICE);
  shmemx_team_recv(SHMEM_TEAM_WORLD, &price, sizeof price, SHMEMX_ANY_PE, PRICE, NULL);
  shmemx_team_recv(SHMEM_TEAM_WORLD, &weight, sizeof weight, SHMEMX_ANY_PE, WEIGHT, NULL);
  printf("PE %d pays %d for %d\n", me, price, weight);
  shmem_finalize();
  return 0;
}
