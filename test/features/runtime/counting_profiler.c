/* A pshmem tool that reports how many barriers and single puts the program made. */
#include <pshmem.h>
#include <stdio.h>

static int barriers, puts_of_long;

void shmem_barrier_all(void) {
  ++barriers;
  pshmem_barrier_all();
}

void shmem_long_p(long *dest, long value, int pe) {
  ++puts_of_long;
  pshmem_long_p(dest, value, pe);
}

void shmem_finalize(void) {
  printf("%d barrier, %d put\n", barriers, puts_of_long);
  pshmem_finalize();
}
