/* Starts MPI and then Weft, forks, and prints the providers' variables that are left. */
#include "../support/scenario.h"

#include <mpi.h>
#include <shmem.h>
#include <shmemx.h>
#include <sys/wait.h>
#include <unistd.h>

static int allgather(void *dest, const void *source, size_t size, void *unused) {
  (void)unused;
  return MPI_Allgather(source, (int)size, MPI_BYTE, dest, (int)size, MPI_BYTE, MPI_COMM_WORLD);
}

static void print_if_set(const char *name) {
  const char *value = getenv(name);
  if (value)
    printf("%s=%s\n", name, value);
}

int main(void) {
  MPI_Init(NULL, NULL);
  static char buffer[BUFSIZ]; /* MPICH leaves no buffer, so two PEs' lines could mix. */
  setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
  shmemx_init_attr_t attributes = {.allgather = allgather};
  MPI_Comm_rank(MPI_COMM_WORLD, &attributes.my_pe);
  MPI_Comm_size(MPI_COMM_WORLD, &attributes.n_pes);
  CHECK(shmemx_init_attr(&attributes, SHMEM_THREAD_SINGLE, NULL) == 0);

  const pid_t child = fork();
  if (child == 0)
    _exit(0);
  CHECK(waitpid(child, NULL, 0) == child);

  static int count;
  shmem_int_atomic_inc(&count, 0);
  shmem_barrier_all();
  CHECK(shmem_int_g(&count, 0) == shmem_n_pes());

  print_if_set("FI_EFA_FORK_SAFE");
  print_if_set("FI_MR_CACHE_MAX_SIZE");
  print_if_set("FI_MR_CACHE_MAX_COUNT");
  puts("done");
  shmem_finalize();
  MPI_Finalize();
}
