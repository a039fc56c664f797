/* Open MPI's messages, to compare Weft's with. Its shmem_init has started MPI too. */
#include "../bench.h"

#include <mpi.h>

double signal_round_trip(Trial trial) { return UNAVAILABLE; }
double notice_round_trip(Trial trial) { return UNAVAILABLE; }

static void send_message(long *memory, long number) {
  MPI_Send(&number, 1, MPI_LONG, partner(), 0, MPI_COMM_WORLD);
}

static long receive_message(long *memory, long number) {
  long received = 0;
  MPI_Recv(&received, 1, MPI_LONG, partner(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return received;
}

double message_round_trip(Trial trial) {
  return time_round_trips(trial, send_message, receive_message);
}
