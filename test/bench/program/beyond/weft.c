/* Round trips by the routines of OpenSHMEM 1.5 and by Weft's extensions. */
#include "../bench.h"

#include <shmemx.h>

static void send_with_signal(Ball ball) {
  shmem_long_put_signal(ball.memory, &ball.number, 1, (uint64_t *)&ball.memory[1], ball.number,
                        SHMEM_SIGNAL_SET, partner());
}

static long wait_for_signal(Ball ball) {
  shmem_signal_wait_until((uint64_t *)&ball.memory[1], SHMEM_CMP_GE, ball.number);
  return *ball.memory;
}

double signal_round_trip(Trial trial) {
  return time_round_trips(trial, send_with_signal, wait_for_signal);
}

static void send_with_notice(Ball ball) {
  shmemx_long_put_notify(ball.memory, &ball.number, 1, ball.number, partner());
}

static long wait_for_notice(Ball ball) {
  uint64_t id = 0;
  shmemx_notify_wait(&id, NULL);
  verify("the notice", (long)id, ball.number);
  return *ball.memory;
}

double notice_round_trip(Trial trial) {
  return time_round_trips(trial, send_with_notice, wait_for_notice);
}

static void send_message(Ball ball) { shmemx_send(&ball.number, sizeof ball.number, partner()); }

static long receive_message(Ball ball) {
  ball.number = 0;
  shmemx_recv(&ball.number, sizeof ball.number, partner(), NULL);
  return ball.number;
}

double message_round_trip(Trial trial) {
  return time_round_trips(trial, send_message, receive_message);
}
