/* Open MPI's messages, to compare Weft's with. Its shmem_init has started MPI too. */
#include "../bench.h"

#include <mpi.h>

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
