/* Collectives over all PEs, in their active-set forms, which are the only ones in OpenSHMEM 1.4.
 *
 * Calls follow each other with no barrier between. That is allowed because they take turns on the
 * pSync, pWrk and dest arrays, and no PE can get a whole turn ahead of another.
 *
 * Each call carries its number in its first element, which is verified at once. The rest of the
 * last call's result is verified after the clock stops.
 */
#include "bench.h"

enum { SYNC_TURNS = 4, DEST_TURNS = 2 };

typedef struct {
  size_t words; /* In one PE's contribution. */
  void *source;
  void *dest[DEST_TURNS];
  void *work[DEST_TURNS];
  long *sync[SYNC_TURNS];
} Buffers;

/* Takes whole pages, so that no two buffers share a cache line. */
static long *take(long **next, size_t words) {
  long *taken = *next;
  *next += (words + PAGE_WORDS - 1) / PAGE_WORDS * PAGE_WORDS;
  return taken;
}

/* Lays out a source and empty destinations of so many contributions each. */
static Buffers prepare(Trial trial, size_t source_blocks, size_t dest_blocks) {
  Buffers buffers = {.words = trial.bytes / sizeof(long)};
  long *next = trial.memory;
  buffers.source = take(&next, source_blocks * buffers.words);
  for (int turn = 0; turn < DEST_TURNS; turn++) {
    buffers.dest[turn] = take(&next, dest_blocks * buffers.words);
    buffers.work[turn] = take(&next, buffers.words / 2 + 1 + SHMEM_REDUCE_MIN_WRKDATA_SIZE);
  }
  for (int turn = 0; turn < SYNC_TURNS; turn++)
    buffers.sync[turn] = take(&next, SHMEM_SYNC_SIZE);
  const size_t bytes = (size_t)(next - trial.memory) * sizeof(long);
  require_memory(trial, bytes);

  clear(trial.memory, bytes);
  for (int turn = 0; turn < SYNC_TURNS; turn++)
    for (int i = 0; i < SHMEM_SYNC_SIZE; i++)
      buffers.sync[turn][i] = SHMEM_SYNC_VALUE;
  return buffers;
}

/* Verifies all but the first word of a block that began at word `start` of a PE's source. */
static void verify_block(const long *block, size_t words, int pe, size_t start) {
  for (size_t i = 1; i < words; i++)
    verify("a word of the result", block[i], pattern(pe, start + i));
}

double sum(Trial trial) {
  const Buffers b = prepare(trial, 1, 1);
  const long sum_of_pes = (long)n_pes * (n_pes - 1) / 2;
  double *source = b.source, *dest = b.dest[0];
  for (size_t i = 0; i < b.words; i++)
    source[i] = (double)(i + me);
  start_clock();
  for (long call = 1; call <= trial.count; call++) {
    dest = b.dest[call % DEST_TURNS];
    source[0] = (double)(call + me);
    shmem_double_sum_to_all(dest, source, (int)b.words, 0, 0, n_pes, b.work[call % DEST_TURNS],
                            b.sync[call % SYNC_TURNS]);
    verify("the first sum", (long)dest[0], call * n_pes + sum_of_pes);
    note_done(call);
  }
  const double seconds = stop_clock_together();
  for (size_t i = 1; i < b.words; i++)
    verify("a sum", (long)dest[i], (long)i * n_pes + sum_of_pes);
  return seconds;
}

/* The root alternates between two PEs. A fixed root could run any distance ahead of the others,
 * and so could these two if there were more. */
double broadcast(Trial trial) {
  if (n_pes != 2)
    return UNAVAILABLE;
  const Buffers b = prepare(trial, 1, 1);
  long *source = b.source, *dest = b.dest[0];
  int root = 0;
  fill(source, b.words);
  start_clock();
  for (long call = 1; call <= trial.count; call++) {
    root = (int)(call % 2);
    dest = b.dest[call % DEST_TURNS];
    if (me == root)
      source[0] = call;
    shmem_broadcast64(dest, source, b.words, root, 0, 0, n_pes, b.sync[call % SYNC_TURNS]);
    if (me != root)
      verify("the first word", dest[0], call);
    if (call % 2 == 0) /* A lap has as many sends as receives. */
      note_done(call);
  }
  const double seconds = stop_clock_together();
  if (me != root)
    verify_block(dest, b.words, root, 0);
  return seconds;
}

double fcollect(Trial trial) {
  const Buffers b = prepare(trial, 1, n_pes);
  long *source = b.source, *dest = b.dest[0];
  fill(source, b.words);
  start_clock();
  for (long call = 1; call <= trial.count; call++) {
    dest = b.dest[call % DEST_TURNS];
    source[0] = pattern(me, call);
    shmem_fcollect64(dest, source, b.words, 0, 0, n_pes, b.sync[call % SYNC_TURNS]);
    for (int pe = 0; pe < n_pes; pe++)
      verify("the first word of a block", dest[pe * b.words], pattern(pe, call));
    note_done(call);
  }
  const double seconds = stop_clock_together();
  for (int pe = 0; pe < n_pes; pe++)
    verify_block(&dest[pe * b.words], b.words, pe, 0);
  return seconds;
}

double alltoall(Trial trial) {
  const Buffers b = prepare(trial, n_pes, n_pes);
  long *source = b.source, *dest = b.dest[0];
  fill(source, n_pes * b.words);
  start_clock();
  for (long call = 1; call <= trial.count; call++) {
    dest = b.dest[call % DEST_TURNS];
    for (int pe = 0; pe < n_pes; pe++)
      source[pe * b.words] = pattern(me, call + pe);
    shmem_alltoall64(dest, source, b.words, 0, 0, n_pes, b.sync[call % SYNC_TURNS]);
    for (int pe = 0; pe < n_pes; pe++)
      verify("the first word of a block", dest[pe * b.words], pattern(pe, call + me));
    note_done(call);
  }
  const double seconds = stop_clock_together();
  for (int pe = 0; pe < n_pes; pe++)
    verify_block(&dest[pe * b.words], b.words, pe, me * b.words);
  return seconds;
}
