/* Updates to random words of a table that is spread over all PEs.
 *
 *   oshcc -O2 random_access.c -o random_access && oshrun -np 4 ./random_access [UPDATES]
 *
 * Each PE draws UPDATES random numbers, and XORs each into the word that it selects. To check the
 * answer, each PE then draws every PE's numbers again and undoes those that fell in its own part,
 * which must leave it as it began. The program keeps to OpenSHMEM 1.4.
 */
#include <shmem.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 1 << 20 }; /* On each PE. */

static int me, n_pes;

/* Steps Knuth's MMIX generator. Its high bits are the random ones. */
static uint64_t draw(uint64_t *state) {
  return *state = *state * 6364136223846793005U + 1442695040888963407U;
}

static int owner_of(uint64_t number) { return (int)((number >> 44) * n_pes >> 20); }
static size_t word_of(uint64_t number) { return (number >> 24) % WORDS; }

static void update(uint64_t *table, long updates) {
  uint64_t state = me;
  for (long i = 0; i < updates; i++) {
    const uint64_t number = draw(&state);
    shmem_uint64_atomic_xor(&table[word_of(number)], number, owner_of(number));
  }
}

static long count_wrong_words(uint64_t *table, long updates) {
  for (int pe = 0; pe < n_pes; pe++) {
    uint64_t state = pe;
    for (long i = 0; i < updates; i++) {
      const uint64_t number = draw(&state);
      if (owner_of(number) == me)
        table[word_of(number)] ^= number;
    }
  }
  long wrong = 0;
  for (size_t i = 0; i < WORDS; i++)
    wrong += table[i] != i;
  return wrong;
}

static long sum_over_pes(long value) {
  static long mine, total, work[SHMEM_REDUCE_MIN_WRKDATA_SIZE], sync[SHMEM_REDUCE_SYNC_SIZE];
  for (int i = 0; i < SHMEM_REDUCE_SYNC_SIZE; i++)
    sync[i] = SHMEM_SYNC_VALUE;
  mine = value;
  shmem_barrier_all();
  shmem_long_sum_to_all(&total, &mine, 1, 0, 0, n_pes, work, sync);
  return total;
}

int main(int argc, char **argv) {
  const long updates = argc > 1 ? strtol(argv[1], NULL, 10) : 100000;
  if (updates < 1) {
    fprintf(stderr, "usage: %s [UPDATES], with at least 1 update\n", argv[0]);
    return EXIT_FAILURE;
  }
  shmem_init();
  me = shmem_my_pe();
  n_pes = shmem_n_pes();
  uint64_t *table = shmem_malloc(WORDS * sizeof *table);
  if (table == NULL) {
    fprintf(stderr, "The table does not fit the symmetric heap.\n");
    return EXIT_FAILURE;
  }
  for (size_t i = 0; i < WORDS; i++)
    table[i] = i;

  shmem_barrier_all();
  update(table, updates);
  shmem_barrier_all();

  const long wrong = sum_over_pes(count_wrong_words(table, updates));
  if (me == 0 && wrong == 0)
    printf("Every one of %ld updates arrived.\n", updates * n_pes);
  if (me == 0 && wrong != 0)
    fprintf(stderr, "%ld words of the table are wrong.\n", wrong);
  shmem_free(table);
  shmem_finalize();
  return wrong != 0;
}
