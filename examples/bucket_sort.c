/* Sorts random integers that are spread over all PEs.
 *
 *   oshcc -O2 bucket_sort.c -o bucket_sort && oshrun -np 4 ./bucket_sort [ROUNDS]
 *
 * Each PE owns one range of values. In a round it makes new keys, groups them by owner, claims room
 * in each owner's inbox with a fetch-add, and puts the group there. It then sorts its own inbox by
 * counting. The answer is right if every PE's keys are in order and in its range, and they are the
 * keys that were made. The program keeps to OpenSHMEM 1.4.
 */
#include <shmem.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For each PE. Keys are uniform, so an inbox gets about as many as a PE makes. */
enum { KEYS = 1 << 18, RANGE = 1 << 14, INBOX_KEYS = 2 * KEYS };

static int me, n_pes;
static int keys[KEYS], grouped[KEYS], sorted[INBOX_KEYS];
static int *inbox, *inbox_count; /* On the symmetric heap. */

static void give_up(const char *reason) {
  fprintf(stderr, "PE %d: %s\n", me, reason);
  shmem_global_exit(EXIT_FAILURE);
}

/* Knuth's MMIX generator. Its high bits are the random ones. */
static void make_keys(uint64_t *state) {
  for (int i = 0; i < KEYS; i++) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    keys[i] = (int)((*state >> 32) * RANGE * n_pes >> 32);
  }
}

static void send_keys(void) {
  int counts[n_pes], ends[n_pes];
  memset(counts, 0, sizeof counts);
  for (int i = 0; i < KEYS; i++)
    counts[keys[i] / RANGE]++;
  for (int pe = 0, start = 0; pe < n_pes; start += counts[pe++])
    ends[pe] = start;
  for (int i = 0; i < KEYS; i++)
    grouped[ends[keys[i] / RANGE]++] = keys[i];

  /* Each PE begins with a different owner, so that they do not all queue for one. */
  for (int i = 0; i < n_pes; i++) {
    const int pe = (me + i) % n_pes;
    const int place = shmem_int_atomic_fetch_add(inbox_count, counts[pe], pe);
    if (place + counts[pe] > INBOX_KEYS)
      give_up("an inbox is full");
    shmem_int_put(&inbox[place], &grouped[ends[pe] - counts[pe]], counts[pe], pe);
  }
}

static void sort_inbox(int count) {
  int places[RANGE + 1] = {0};
  for (int i = 0; i < count; i++)
    places[inbox[i] % RANGE + 1]++;
  for (int value = 0; value < RANGE; value++)
    places[value + 1] += places[value];
  for (int i = 0; i < count; i++)
    sorted[places[inbox[i] % RANGE]++] = inbox[i];
}

static void check_order(int count) {
  for (int i = 0; i < count; i++)
    if (sorted[i] / RANGE != me || (i > 0 && sorted[i] < sorted[i - 1]))
      give_up("a key is out of place");
}

/* The same for any order of the keys, but all but sure to change if one is lost or altered. */
static long fingerprint(const int *list, int count) {
  long sum = 0;
  for (int i = 0; i < count; i++)
    sum += (list[i] + 1U) * (list[i] + 2654435761U) >> 8;
  return sum;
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
  const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 10;
  if (rounds < 1) {
    fprintf(stderr, "usage: %s [ROUNDS], with at least 1 round\n", argv[0]);
    return EXIT_FAILURE;
  }
  shmem_init();
  me = shmem_my_pe();
  n_pes = shmem_n_pes();
  inbox = shmem_malloc(INBOX_KEYS * sizeof *inbox);
  inbox_count = shmem_malloc(sizeof *inbox_count);
  if (inbox == NULL || inbox_count == NULL)
    give_up("the inbox does not fit the symmetric heap");

  uint64_t state = me;
  long surplus = 0;
  for (long round = 0; round < rounds; round++) {
    make_keys(&state);
    *inbox_count = 0;
    shmem_barrier_all();
    send_keys();
    shmem_barrier_all();
    sort_inbox(*inbox_count);
    check_order(*inbox_count);
    surplus += fingerprint(sorted, *inbox_count) - fingerprint(keys, KEYS);
  }

  if (sum_over_pes(surplus) != 0)
    give_up("the sorted keys are not those that were made");
  if (me == 0)
    printf("Every one of %ld keys is in its place.\n", rounds * KEYS * n_pes);
  shmem_free(inbox_count);
  shmem_free(inbox);
  shmem_finalize();
  return 0;
}
