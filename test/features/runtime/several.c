/* One of the programs of a job. Builds with different -DNAME have globals of different sizes. */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef NAME
#define NAME "nameless"
#endif

char padding[sizeof NAME * 100];
static const int constant = sizeof NAME;

int main(int argc, char **argv) {
  shmem_init();
  const int me = shmem_my_pe(), pes = shmem_n_pes();
  int *sum = shmem_calloc(1, sizeof *sum);
  shmem_int_atomic_add(sum, me, 0);
  shmem_barrier_all();
  printf("PE %d of %d is %s, sum %d, constant %s:", me, pes, NAME, shmem_int_g(sum, 0),
         shmem_addr_accessible(&constant, 0) ? "shared" : "apart");
  for (int i = 1; i < argc; ++i)
    printf(" %s", argv[i]);
  puts(getenv("OWN") ? getenv("OWN") : "");
  shmem_finalize();
}
