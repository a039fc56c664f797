#include <shmemx.h>
#include <stdio.h>
#include <string.h>

/* Each process is a job of its own here. With MPI, the two numbers are the rank and the size of a
 * communicator, `argument` points to it, and this is
 *   MPI_Allgather(source, size, MPI_BYTE, dest, size, MPI_BYTE, *(MPI_Comm *)argument). */
static int allgather(void *dest, const void *source, size_t size, void *argument) {
  (void)argument;
  memcpy(dest, source, size);
  return 0;
}

int main(void) {
  const shmemx_init_attr_t attr = {.my_pe = 0, .n_pes = 1, .allgather = allgather};
  shmemx_init_attr(&attr, SHMEM_THREAD_SINGLE, NULL);
  printf("PE %d of %d\n", shmem_my_pe(), shmem_n_pes());
  shmem_finalize();
  return 0;
}
