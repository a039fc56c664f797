/* Kernels whose time is that of cache lines or messages going to and fro. */
#include "bench.h"

/* Kernels that cannot be verified while they are timed are verified in this many more rounds. */
enum { VERIFIED_ROUNDS = 16 };

double ping_pong(Trial trial) {
  const int pe = partner();
  long *ball = trial.memory;
  *ball = 0;
  start_clock();
  if (is_origin() || is_target())
    for (long i = 1; i <= trial.count; i++) {
      if (is_origin())
        shmem_long_p(ball, i, pe);
      shmem_long_wait_until(ball, SHMEM_CMP_GE, i);
      verify("the ball", *ball, i);
      if (is_target())
        shmem_long_p(ball, i, pe);
    }
  return stop_clock();
}

double barrier(Trial trial) {
  start_clock();
  for (long i = 0; i < trial.count; i++)
    shmem_barrier_all();
  const double seconds = stop_clock();

  for (long i = 0; i < VERIFIED_ROUNDS; i++) {
    long *word = &trial.memory[i % 2];
    shmem_long_p(word, trial.count + i, (me + 1) % n_pes);
    shmem_barrier_all();
    verify("a put made before the barrier", *word, trial.count + i);
  }
  return seconds;
}

/* Every PE takes and releases one lock `count` times. */
double lock(Trial trial) {
  long *mutex = &trial.memory[0], *counter = &trial.memory[64];
  *mutex = *counter = 0;
  start_clock();
  for (long i = 0; i < trial.count; i++) {
    shmem_set_lock(mutex);
    shmem_clear_lock(mutex);
  }
  const double seconds = stop_clock_together();

  for (long i = 0; i < VERIFIED_ROUNDS; i++) {
    shmem_set_lock(mutex);
    shmem_long_p(counter, shmem_long_g(counter, 0) + 1, 0);
    shmem_clear_lock(mutex);
  }
  shmem_barrier_all();
  if (me == 0)
    verify("the counter under the lock", *counter, (long)VERIFIED_ROUNDS * n_pes);
  return seconds;
}

double allocate(Trial trial) {
  start_clock();
  for (long i = 0; i < trial.count; i++) {
    void *block = shmem_malloc(trial.bytes);
    verify("whether there is a block", block != NULL, 1);
    shmem_free(block);
  }
  const double seconds = stop_clock();

  long *block = shmem_malloc(trial.bytes);
  shmem_long_p(block, pattern(me, trial.count), partner());
  shmem_barrier_all();
  verify("a put to the block", *block, pattern(partner(), trial.count));
  shmem_free(block);
  return seconds;
}
