/* Open MPI's messages, to compare Weft's with. Its shmem_init has started MPI too. */
#include "../bench.h"

#include <mpi.h>
#include <stdlib.h>

double signal_round_trip(Trial trial) { return unavailable(trial); }
double notice_round_trip(Trial trial) { return unavailable(trial); }

static void send_message(Ball ball) {
  MPI_Send(&ball.number, 1, MPI_LONG, partner(), 0, MPI_COMM_WORLD);
}

static long receive_message(Ball ball) {
  ball.number = 0;
  MPI_Recv(&ball.number, 1, MPI_LONG, partner(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return ball.number;
}

double message_round_trip(Trial trial) {
  return time_round_trips(trial, send_message, receive_message);
}

static void alltoallv(void *dest, Blocks in, void *source, Blocks out) {
  int lists[4][n_pes];
  for (int pe = 0; pe < n_pes; pe++) {
    lists[0][pe] = (int)out.sizes[pe], lists[1][pe] = (int)out.offsets[pe];
    lists[2][pe] = (int)in.sizes[pe], lists[3][pe] = (int)in.offsets[pe];
  }
  MPI_Alltoallv(source, lists[0], lists[1], MPI_BYTE, dest, lists[2], lists[3], MPI_BYTE,
                MPI_COMM_WORLD);
}

double alltoall_uneven(Trial trial) { return time_uneven(trial, alltoallv); }

/* Each result is in new memory, as Weft's is. */
static const long *exchange_blocks(Trial trial, const long *source, size_t block) {
  static long *dest;
  size_t sizes[n_pes], offsets[n_pes];
  (void)trial;
  for (int pe = 0; pe < n_pes; pe++) {
    sizes[pe] = block;
    offsets[pe] = pe * block;
  }
  free(dest);
  dest = malloc(n_pes * block);
  alltoallv(dest, (Blocks){sizes, offsets}, (void *)source, (Blocks){sizes, offsets});
  return dest;
}

double exchange(Trial trial) { return time_exchange(trial, exchange_blocks); }

/* The nearest that can be done without an extension. */
double call_random(Trial trial) { return add_random(trial); }
double gather_random(Trial trial) { return get_random(trial); }
double write_file(Trial trial) { return pwrite_file(trial); }
