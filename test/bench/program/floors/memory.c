/* The floors on one host. */
#include "../bench.h"

#include <stdatomic.h>
#include <string.h>

static void pause_cpu(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

/* The same round trip on the same words without the library: the best that the hardware can do.
 * The ball is the only data, so relaxed order is enough. */
double ping_pong_floor(Trial trial) {
  _Atomic long *mine = (_Atomic long *)trial.memory;
  _Atomic long *theirs = shmem_ptr(trial.memory, partner());
  if (theirs == NULL)
    return UNAVAILABLE;
  *mine = 0;
  start_clock();
  if (is_origin() || is_target())
    for (long i = 1; i <= trial.count; i++) {
      long ball;
      if (is_origin())
        atomic_store_explicit(theirs, i, memory_order_relaxed);
      while ((ball = atomic_load_explicit(mine, memory_order_relaxed)) < i)
        pause_cpu();
      verify("the ball", ball, i);
      if (is_target())
        atomic_store_explicit(theirs, i, memory_order_relaxed);
    }
  return stop_clock();
}

/* A put and a quiet without the library: a copy and a fence. */
double copy_floor(Trial trial) {
  const size_t words = trial.bytes / sizeof(long);
  long *source = trial.memory;
  long *dest = source + (words + PAGE_WORDS - 1) / PAGE_WORDS * PAGE_WORDS;
  long *theirs = shmem_ptr(dest, partner());
  if (theirs == NULL)
    return UNAVAILABLE;
  require_memory(trial, 2 * trial.bytes + PAGE_BYTES);
  start_clock();
  if (is_origin())
    for (long i = 1; i <= trial.count; i++) {
      source[0] = i;
      memcpy(theirs, source, trial.bytes);
      atomic_thread_fence(memory_order_seq_cst);
      note_done(i);
    }
  const double seconds = stop_clock();
  if (is_target())
    verify("the first word", dest[0], trial.count);
  return seconds;
}
