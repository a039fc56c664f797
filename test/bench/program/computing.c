/* Operations on a PE that is running its own code. It goes back to the library after 2 ms at most,
 * so that one which serves nothing meanwhile still finishes. */
#include "bench.h"

static const double longest_absence = 2e-3;

/* Each operation has a barrier of its own, so more than these would take too long. */
enum { MOST_TIMED = 200 };

/* Reads only the clock and its own memory. */
static void compute_until(const volatile long *flag, long value) {
  for (const double start = now(); *flag < value && now() - start < longest_absence;) {
  }
}

static long get(long *word) { return shmem_long_g(word, partner()); }
static long add_one(long *word) { return shmem_long_atomic_fetch_add(word, 1, partner()); }

/* Times operations that each begin just as the target leaves a barrier, in which it has waited for
 * `rest` seconds. Each must return `step` more than the last. */
static double time_after_barriers(Trial trial, long operation(long *), long step, double rest) {
  const long timed = trial.count < MOST_TIMED ? trial.count : MOST_TIMED;
  long *word = &trial.memory[0], *served = &trial.memory[64];
  double seconds = 0;
  *word = 7;
  *served = 0;
  for (long i = 1; i <= timed; i++) {
    for (const double start = now(); is_origin() && now() - start < rest;) {
    }
    shmem_barrier_all();
    if (is_target())
      compute_until(served, i);
    if (is_origin()) {
      const double start = now();
      const long value = operation(word);
      seconds += now() - start;
      verify("the word", value, 7 + (i - 1) * step);
      shmem_long_p(served, i, partner());
    }
  }
  shmem_barrier_all();
  return seconds / (double)timed * (double)trial.count;
}

double get_from_computing(Trial trial) { return time_after_barriers(trial, get, 0, 0); }
double get_from_rested(Trial trial) { return time_after_barriers(trial, get, 0, longest_absence); }
double fetch_add_on_computing(Trial trial) { return time_after_barriers(trial, add_one, 1, 0); }

/* As conveyors do: complete a put, and poll a variable without the library. */
static void put_and_quiet(Ball ball) {
  shmem_long_p(ball.memory, ball.number, partner());
  shmem_quiet();
}

static long poll_plainly(Ball ball) {
  compute_until(ball.memory, ball.number);
  shmem_long_wait_until(ball.memory, SHMEM_CMP_GE, ball.number);
  return *ball.memory;
}

double plain_ping_pong(Trial trial) { return time_round_trips(trial, put_and_quiet, poll_plainly); }
