/* The data and the checks of exchanges and of file writes, whichever library runs them. */
#define _POSIX_C_SOURCE 200809L
#include "bench.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Blocks have a half, one, or one and a half times the trial's bytes, in whole words. */
static size_t size_between(Trial trial, int from, int to) {
  return (trial.bytes / sizeof(long) * (1 + (2 * from + to) % 3) + 1) / 2 * sizeof(long);
}

double time_uneven(Trial trial, void move(void *dest, Blocks in, void *source, Blocks out)) {
  const size_t slot = 2 * trial.bytes, words = n_pes * slot / sizeof(long);
  size_t offsets[n_pes], sent[n_pes], received[n_pes];
  long *source = trial.memory, *dest = source + words + PAGE_WORDS;
  require_memory(trial, (2 * words + PAGE_WORDS) * sizeof(long));
  fill(source, words);
  clear(dest, words * sizeof(long));
  for (int pe = 0; pe < n_pes; pe++) {
    offsets[pe] = pe * slot;
    sent[pe] = size_between(trial, me, pe);
    received[pe] = size_between(trial, pe, me);
  }
  start_clock();
  for (long i = 0; i < trial.count; i++)
    move(dest, (Blocks){received, offsets}, source, (Blocks){sent, offsets});
  const double seconds = stop_clock_together();
  for (int pe = 0; pe < n_pes; pe++)
    for (size_t i = 0; i < size_between(trial, pe, me) / sizeof(long); i++)
      verify("a word of a block", dest[pe * slot / sizeof(long) + i],
             pattern(pe, me * slot / sizeof(long) + i));
  return seconds;
}

double time_exchange(Trial trial, const long *move(Trial trial, const long *source, size_t block)) {
  const size_t words = trial.bytes / sizeof(long) / n_pes / n_pes;
  long *source = calloc(n_pes * words, sizeof(long));
  const long *dest = source;
  fill(source, n_pes * words);
  start_clock();
  for (long i = 0; i < trial.count; i++)
    dest = move(trial, source, words * sizeof(long));
  const double seconds = stop_clock_together();
  for (int pe = 0; pe < n_pes; pe++)
    for (size_t i = 0; i < words; i++)
      verify("a word of a block", dest[pe * words + i], pattern(pe, me * words + i));
  free(source);
  return seconds;
}

static const long *put_blocks(Trial trial, const long *source, size_t block) {
  require_memory(trial, n_pes * block);
  for (int step = 1; step <= n_pes; step++) {
    const int pe = (me + step) % n_pes;
    shmem_putmem_nbi((char *)trial.memory + me * block, (const char *)source + pe * block, block,
                     pe);
  }
  shmem_barrier_all();
  return trial.memory;
}

double exchange_by_puts(Trial trial) { return time_exchange(trial, put_blocks); }

/* PE 0 makes the file, and the others learn its path. It is new, so its pages must be allocated. */
double time_file(Trial trial, void write(const char *path, Trial trial)) {
  static char path[4096];
  const size_t words = trial.bytes / sizeof(long);
  snprintf(path, sizeof path, "%s/weft-bench-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
  const int file = is_origin() ? mkstemp(path) : -1;
  shmem_barrier_all();
  if (!is_origin())
    shmem_getmem(path, path, sizeof path, 0);
  require_memory(trial, trial.bytes);
  for (size_t i = 0; i < words; i++)
    trial.memory[i] = pattern(0, i);
  start_clock();
  write(path, trial);
  const double seconds = stop_clock();
  if (!is_origin())
    return seconds;

  unlink(path);
  verify("the file's size", lseek(file, 0, SEEK_END), trial.count * (long)trial.bytes);
  for (long i = 0, word = 0; i < trial.count; i += 1 + i / 16) {
    verify("the bytes read", pread(file, &word, sizeof word, (i + 1) * trial.bytes - sizeof word),
           sizeof word);
    verify("a word of the file", word, pattern(0, words - 1));
  }
  close(file);
  return seconds;
}

static void write_alone(const char *path, Trial trial) {
  if (!is_origin())
    return;
  const int file = open(path, O_WRONLY);
  for (long i = 0; i < trial.count; i++)
    verify("the bytes written", pwrite(file, trial.memory, trial.bytes, i * trial.bytes),
           (long)trial.bytes);
  close(file);
}

double pwrite_file(Trial trial) { return time_file(trial, write_alone); }
