/* Usage: hybrid STEP...
 * Starts and ends MPI and OpenSHMEM in the order of the steps: +mpi, -mpi, +shmem and -shmem. After
 * each step, every library that is running must work. */
#include "../support/scenario.h"

#include <mpi.h>
#include <shmem.h>

static int rank = -1, size = -1;

static void check_identity(int own, int all) {
  CHECK(rank < 0 || (own == rank && all == size));
  rank = own;
  size = all;
}

static void use_mpi(void) {
  int own = 0, all = 0, sum = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &own);
  MPI_Comm_size(MPI_COMM_WORLD, &all);
  check_identity(own, all);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  CHECK(sum == size * (size - 1) / 2);
}

/* Each step talks to a new PE, whose address may yet have to come from the launcher. */
static void use_shmem(int step) {
  static int inbox;
  check_identity(shmem_my_pe(), shmem_n_pes());
  shmem_int_p(&inbox, 100 * step + rank, (rank + step) % size);
  shmem_barrier_all();
  CHECK((inbox - 100 * step + step) % size == rank);
  shmem_barrier_all();
}

static void send_symmetric_memory(void) {
  enum { count = 100000 };
  static int global[count];
  int *block = shmem_malloc(sizeof global);
  global[count - 1] = rank;
  MPI_Sendrecv(global, count, MPI_INT, (rank + 1) % size, 0, block, count, MPI_INT,
               (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  shmem_barrier_all();
  CHECK(shmem_int_g(&block[count - 1], (rank + 1) % size) == rank);
  shmem_free(block);
}

int main(int argc, char **argv) {
  int has_mpi = 0, has_shmem = 0;
  for (int step = 1; step < argc; ++step) {
    const int starts = argv[step][0] == '+';
    if (is(argv[step], "abort")) {
      if (rank == 1)
        MPI_Abort(MPI_COMM_WORLD, 7);
    } else if (is(argv[step] + 1, "mpi")) {
      CHECK(((has_mpi = starts) ? MPI_Init(NULL, NULL) : MPI_Finalize()) == MPI_SUCCESS);
    } else if (is(argv[step] + 1, "shmem")) {
      (has_shmem = starts) ? shmem_init() : shmem_finalize();
    } else {
      reject(argv[step]);
    }
    if (has_shmem)
      use_shmem(step);
    if (has_mpi)
      use_mpi();
    if (has_mpi && has_shmem)
      send_symmetric_memory();
  }
  printf("PE %d of %d\n", rank, size);
  return 0;
}
