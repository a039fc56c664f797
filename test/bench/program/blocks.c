/* Puts and gets of any size. The first word of each put is its number. */
#include "bench.h"

#include <stdlib.h>

enum { BURST = 16, HALO_TURNS = 2 };

typedef struct {
  size_t words;
  long *source;
  long *dest; /* The first of several blocks that lie end to end. */
} Buffers;

/* The destinations begin on a page of their own, so that they share no cache line with the source.
 */
static Buffers prepare(Trial trial, size_t dest_blocks) {
  const size_t words = trial.bytes / sizeof(long);
  const size_t source_words = (words + PAGE_WORDS - 1) / PAGE_WORDS * PAGE_WORDS;
  const Buffers buffers = {words, trial.memory, trial.memory + source_words};
  require_memory(trial, source_words * sizeof(long) + dest_blocks * trial.bytes);
  fill(buffers.source, words);
  clear(buffers.dest, dest_blocks * trial.bytes);
  return buffers;
}

static void verify_copy(const long *block, size_t words, long first_word) {
  for (size_t i = 0; i < words; i++)
    verify("a word of the block", block[i], i == 0 ? first_word : pattern(partner(), i));
}

/* Each put is completed before the next. */
double put_block(Trial trial) {
  const Buffers b = prepare(trial, 1);
  start_clock();
  if (is_origin())
    for (long i = 1; i <= trial.count; i++) {
      b.source[0] = i;
      shmem_putmem(b.dest, b.source, trial.bytes, partner());
      shmem_quiet();
      note_done(i);
    }
  const double seconds = stop_clock();
  if (is_target())
    verify_copy(b.dest, b.words, trial.count);
  return seconds;
}

static double time_gets(Trial trial, Buffers b) {
  start_clock();
  if (is_origin())
    for (long i = 1; i <= trial.count; i++) {
      b.dest[0] = 0;
      shmem_getmem(b.dest, b.source, trial.bytes, partner());
      verify("the first word", b.dest[0], pattern(partner(), 0));
      note_done(i);
    }
  const double seconds = stop_clock();
  if (is_origin())
    verify_copy(b.dest, b.words, pattern(partner(), 0));
  return seconds;
}

double get_block(Trial trial) { return time_gets(trial, prepare(trial, 1)); }

/* The destination begins 16 bytes into a page, as glibc's large blocks do. */
double get_to_malloc(Trial trial) {
  Buffers b = prepare(trial, 0);
  long *pages = aligned_alloc(PAGE_BYTES, trial.bytes + PAGE_BYTES);
  b.dest = pages + 16 / sizeof(long);
  clear(b.dest, trial.bytes);
  const double seconds = time_gets(trial, b);
  free(pages);
  return seconds;
}

/* One operation is BURST non-blocking puts and a quiet. The puts share destinations only if the
 * memory is too small for them all. */
double put_burst(Trial trial) {
  const size_t room = (trial.capacity - PAGE_BYTES) / trial.bytes - 1;
  const size_t blocks = room < BURST ? room : BURST;
  const Buffers b = prepare(trial, blocks);
  long *dests[BURST];
  for (size_t put = 0; put < BURST; put++)
    dests[put] = &b.dest[put % blocks * b.words];
  start_clock();
  if (is_origin())
    for (long i = 1; i <= trial.count; i++) {
      b.source[0] = i;
      for (size_t put = 0; put < BURST; put++)
        shmem_putmem_nbi(dests[put], b.source, trial.bytes, partner());
      shmem_quiet();
      note_done(i);
    }
  const double seconds = stop_clock();
  for (size_t block = 0; is_target() && block < blocks; block++)
    verify_copy(dests[block], b.words, trial.count);
  return seconds;
}

/* Every PE puts a block to its partner, and then all meet in a barrier. The destinations take
 * turns, so a PE may read one while its partner writes the next. */
double halo(Trial trial) {
  const Buffers b = prepare(trial, HALO_TURNS);
  long *dest = b.dest;
  start_clock();
  for (long i = 1; i <= trial.count; i++) {
    dest = &b.dest[i % HALO_TURNS * b.words];
    b.source[0] = i;
    shmem_putmem_nbi(dest, b.source, trial.bytes, partner());
    shmem_barrier_all();
    verify("the first word", dest[0], i);
    note_done(i);
  }
  const double seconds = stop_clock();
  verify_copy(dest, b.words, trial.count);
  return seconds;
}
