/* Round trips by the routines of OpenSHMEM 1.5 and by Weft's extensions. */
#include "../bench.h"

#include <shmemx.h>

static void send_with_signal(long *memory, long number) {
  shmem_long_put_signal(memory, &number, 1, (uint64_t *)&memory[1], number, SHMEM_SIGNAL_SET,
                        partner());
}

static long wait_for_signal(long *memory, long number) {
  shmem_signal_wait_until((uint64_t *)&memory[1], SHMEM_CMP_GE, number);
  return *memory;
}

double signal_round_trip(Trial trial) {
  return time_round_trips(trial, send_with_signal, wait_for_signal);
}

static void send_with_notice(long *memory, long number) {
  shmemx_long_put_notify(memory, &number, 1, number, partner());
}

static long wait_for_notice(long *memory, long number) {
  uint64_t id = 0;
  shmemx_notify_wait(&id, NULL);
  verify("the notice", (long)id, number);
  return *memory;
}

double notice_round_trip(Trial trial) {
  return time_round_trips(trial, send_with_notice, wait_for_notice);
}

static void send_message(long *memory, long number) {
  shmemx_send(&number, sizeof number, partner());
}

static long receive_message(long *memory, long number) {
  long received = 0;
  shmemx_recv(&received, sizeof received, partner(), NULL);
  return received;
}

double message_round_trip(Trial trial) {
  return time_round_trips(trial, send_message, receive_message);
}
