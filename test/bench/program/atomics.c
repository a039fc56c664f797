/* Atomic operations. */
#include "bench.h"

/* PE 0 counts on one word of its partner, which is in a barrier. */
double fetch_add(Trial trial) {
  const int pe = partner();
  long *counter = trial.memory;
  *counter = 0;
  start_clock();
  if (is_origin())
    for (long i = 0; i < trial.count; i++)
      verify("the fetched value", shmem_long_atomic_fetch_add(counter, 1, pe), i);
  const double seconds = stop_clock();
  if (is_target())
    verify("the counter", *counter, trial.count);
  return seconds;
}

/* Undoing the partner's sequence must leave nothing. */
void verify_random_adds(Trial trial) {
  const size_t words = trial.bytes / sizeof(long);
  unsigned long long state = partner();
  for (long i = 0; i < trial.count; i++)
    trial.memory[random_index(&state, words)]--;
  for (size_t i = 0; i < words; i++)
    verify("the surplus in a word of the table", trial.memory[i], 0);
}

/* Every PE adds to random words of its partner's table. */
double add_random(Trial trial) {
  const int pe = partner();
  const size_t words = trial.bytes / sizeof(long);
  long *table = trial.memory;
  unsigned long long state = me;
  require_memory(trial, trial.bytes);
  clear(table, trial.bytes);
  shmem_barrier_all();
  if (is_first(trial)) /* Take the page faults now: a short trial would miss some pages. */
    for (size_t i = 0; i < words; i += PAGE_WORDS)
      shmem_long_atomic_add(&table[i], 0, pe);
  start_clock();
  for (long i = 0; i < trial.count; i++)
    shmem_long_atomic_add(&table[random_index(&state, words)], 1, pe);
  const double seconds = stop_clock_together();
  verify_random_adds(trial);
  return seconds;
}

/* Every PE adds to random words of random PEs in the other half of the job: with two hosts, on the
 * other one. */
double add_scattered(Trial trial) {
  const int half = n_pes / 2;
  const size_t words = trial.bytes / sizeof(long);
  long *table = trial.memory;
  unsigned long long state = me;
  require_memory(trial, trial.bytes);
  clear(table, trial.bytes);
  start_clock();
  for (long i = 0; i < trial.count; i++) {
    const size_t word = random_index(&state, words);
    const int pe = (int)((state >> 48) * half >> 16);
    shmem_long_atomic_add(&table[word], 1, me < half ? half + pe : pe);
  }
  const double seconds = stop_clock_together();

  static long total;
  total = 0;
  shmem_barrier_all();
  long own = 0;
  for (size_t i = 0; i < words; i++)
    own += table[i];
  shmem_long_atomic_add(&total, own, 0);
  shmem_barrier_all();
  if (is_origin())
    verify("the sum of all tables", total, trial.count * n_pes);
  return seconds;
}
