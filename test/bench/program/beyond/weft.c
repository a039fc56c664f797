/* Kernels that use the routines of OpenSHMEM 1.5 and Weft's extensions. */
#include "../bench.h"

#include <shmemx.h>
#include <stdlib.h>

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

static void add_to_word(const void *payload, size_t size, int pe, void *table) {
  const long *words = payload;
  (void)size, (void)pe;
  ((long *)table)[words[0]] += words[1];
}

/* As add_random, by calls with an index and a value. */
double call_random(Trial trial) {
  const size_t words = trial.bytes / sizeof(long);
  long *table = trial.memory;
  unsigned long long state = me;
  require_memory(trial, trial.bytes);
  clear(table, trial.bytes);
  const int handler = shmemx_call_register(add_to_word, table), pe = partner();
  start_clock();
  for (long i = 0; i < trial.count; i++) {
    const long payload[] = {(long)random_index(&state, words), 1};
    shmemx_call(handler, payload, sizeof payload, pe);
  }
  shmemx_call_barrier();
  const double seconds = stop_clock();
  shmemx_call_deregister(handler);
  verify_random_adds(trial);
  return seconds;
}

double gather_random(Trial trial) {
  enum { AT_ONCE = 1024 };
  const size_t words = trial.bytes / sizeof(long);
  unsigned long long state = me;
  size_t indices[AT_ONCE];
  int pes[AT_ONCE];
  long values[AT_ONCE];
  require_memory(trial, trial.bytes);
  fill(trial.memory, words);
  start_clock();
  for (long done = 0; done < trial.count; done += AT_ONCE) {
    const long count = trial.count - done < AT_ONCE ? trial.count - done : AT_ONCE;
    for (long i = 0; i < count; i++)
      indices[i] = random_index(&state, words), pes[i] = partner();
    shmemx_long_gather(values, trial.memory, indices, pes, count);
    for (long i = 0; i < count; i++)
      verify("a gathered word", values[i], pattern(partner(), indices[i]));
  }
  return stop_clock_together();
}

static void alltoallv(void *dest, Blocks in, void *source, Blocks out) {
  shmemx_team_alltoallv(dest, in.offsets, in.sizes, source, out.offsets, out.sizes,
                        SHMEM_TEAM_WORLD, NULL);
}

double alltoall_uneven(Trial trial) { return time_uneven(trial, alltoallv); }

static const long *exchange_blocks(Trial trial, const long *source, size_t block) {
  static long *dest;
  const void *sources[n_pes];
  size_t sizes[n_pes], received[n_pes];
  (void)trial;
  for (int pe = 0; pe < n_pes; pe++) {
    sources[pe] = (const char *)source + pe * block;
    sizes[pe] = block;
  }
  free(dest);
  dest = shmemx_exchange(SHMEM_TEAM_WORLD, sources, sizes, received);
  return dest;
}

double exchange(Trial trial) { return time_exchange(trial, exchange_blocks); }

/* The PEs write in turns, through PE 0. */
static void write_together(const char *path, Trial trial) {
  shmemx_file_t file;
  verify("open's error",
         shmemx_file_open(SHMEM_TEAM_WORLD, path, SHMEMX_FILE_UPDATE, NULL, 0, &file), 0);
  for (long i = me; i < trial.count; i += n_pes)
    shmemx_file_write(file, i * trial.bytes, trial.memory, trial.bytes);
  verify("close's error", shmemx_file_close(&file), 0);
}

double write_file(Trial trial) { return time_file(trial, write_together); }
