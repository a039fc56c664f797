/* Puts and gets. Unless a kernel says otherwise, PE 0 works while its partner is in a barrier. */
#include "bench.h"

/* Small operations go round this many words, which fit the first-level cache. */
enum { WINDOW = 1024 };

/* Put number i wrote i + 1 to word i % WINDOW, so each word tells which put reached it last. */
static void verify_window(const long *window, long count, int ordered) {
  for (long word = 0; word < WINDOW && word < count; word++)
    if (ordered)
      verify("the last put", window[word], count - (count - 1 - word) % WINDOW);
    else
      verify("the word that a put was meant for", (window[word] - 1) % WINDOW, word);
}

double put_stream(Trial trial) {
  const int pe = partner();
  clear(trial.memory, WINDOW * sizeof(long));
  start_clock();
  if (is_origin()) {
    for (long i = 0; i < trial.count; i++)
      shmem_long_p(&trial.memory[i % WINDOW], i + 1, pe);
    shmem_quiet();
  }
  const double seconds = stop_clock();
  if (is_target())
    verify_window(trial.memory, trial.count, 0);
  return seconds;
}

double put_quiet(Trial trial) {
  const int pe = partner();
  clear(trial.memory, WINDOW * sizeof(long));
  start_clock();
  if (is_origin())
    for (long i = 0; i < trial.count; i++) {
      shmem_long_p(&trial.memory[i % WINDOW], i + 1, pe);
      shmem_quiet();
    }
  const double seconds = stop_clock();
  if (is_target())
    verify_window(trial.memory, trial.count, 1);
  return seconds;
}

/* Consecutive longs go to every second long. Each put is completed before the next. */
double put_strided(Trial trial) {
  const size_t words = trial.bytes / sizeof(long);
  long *dest = trial.memory, *source = trial.memory + 2 * words;
  require_memory(trial, 3 * trial.bytes);
  clear(dest, 2 * trial.bytes);
  fill(source, words);
  start_clock();
  if (is_origin())
    for (long i = 1; i <= trial.count; i++) {
      source[0] = i;
      shmem_long_iput(dest, source, 2, 1, words, partner());
      shmem_quiet();
    }
  const double seconds = stop_clock();
  if (is_target())
    for (size_t i = 0; i < words; i++) {
      verify("an element", dest[2 * i], i == 0 ? trial.count : pattern(0, i));
      verify("a gap between elements", dest[2 * i + 1], 0);
    }
  return seconds;
}

double get_blocking(Trial trial) {
  const int pe = partner();
  long total = 0, expected = 0;
  fill(trial.memory, WINDOW);
  start_clock();
  if (is_origin())
    for (long i = 0; i < trial.count; i++)
      total += shmem_long_g(&trial.memory[i % WINDOW], pe);
  const double seconds = stop_clock();
  if (is_origin()) {
    for (long i = 0; i < trial.count; i++)
      expected += pattern(pe, i % WINDOW);
    verify("the sum of the gets", total, expected);
  }
  return seconds;
}

/* Every PE reads random words of its partner's table, with a quiet after each WINDOW of them. */
double get_random(Trial trial) {
  const int pe = partner();
  const size_t words = trial.bytes / sizeof(long);
  unsigned long long state = me;
  long fetched[WINDOW], total = 0, expected = 0;
  require_memory(trial, trial.bytes);
  fill(trial.memory, words);
  shmem_barrier_all();
  if (is_first(trial)) /* Take the page faults now: a short trial would miss some pages. */
    for (size_t i = 0; i < words; i += PAGE_WORDS)
      verify("a word of the table", shmem_long_g(&trial.memory[i], pe), pattern(pe, i));
  start_clock();
  for (long left = trial.count; left > 0; left -= WINDOW) {
    const long batch = left < WINDOW ? left : WINDOW;
    for (long i = 0; i < batch; i++)
      shmem_long_get_nbi(&fetched[i], &trial.memory[random_index(&state, words)], 1, pe);
    shmem_quiet();
    for (long i = 0; i < batch; i++)
      total += fetched[i];
  }
  const double seconds = stop_clock_together();
  state = me;
  for (long i = 0; i < trial.count; i++)
    expected += pattern(pe, random_index(&state, words));
  verify("the sum of the gets", total, expected);
  return seconds;
}
