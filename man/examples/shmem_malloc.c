/* PE 0 gathers a number from each PE in an array sized at run time. */
#include <shmem.h>
#include <stdio.h>

int main(void) {
  shmem_init();
  int me = shmem_my_pe(), count = shmem_n_pes();
  int *squares = shmem_calloc(count, sizeof *squares);
  if (!squares)
    return 1;
  shmem_int_p(&squares[me], me * me, 0);
  shmem_barrier_all();
  if (me == 0)
    printf("the last square is %d\n", squares[count - 1]);
  shmem_free(squares);
  shmem_finalize();
  return 0;
}
