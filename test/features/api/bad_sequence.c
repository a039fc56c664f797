/* Usage: bad_sequence SCENARIO [ARGUMENT]...
 * Calls that are wrong only in view of earlier ones, or of the other PEs'. */
#include "../support/scenario.h"

#include <shmem.h>
#include <stdint.h>

static long dest[1 << 16], source[1 << 16], lock;

/* Frees or reallocates what is not a block. */
static void release(char **arguments) {
  char *block = shmem_malloc(256), *bad = block;
  if (is(arguments[1], "freed"))
    shmem_free(block);
  else if (is(arguments[1], "interior"))
    bad += 24;
  else
    bad = (char *)dest;
  if (is(arguments[0], "shmem_free"))
    shmem_free(bad);
  else
    shmem_realloc(bad, 512);
}

/* Each PE has two arguments of its own: a call and a number for it. */
static void differ(char **arguments) {
  void *blocks[] = {shmem_malloc(64), shmem_malloc(64)};
  const char *call = arguments[2 * shmem_my_pe()];
  const size_t number = strtoul(arguments[2 * shmem_my_pe() + 1], NULL, 0);
  if (is(call, "malloc"))
    shmem_malloc(number);
  else if (is(call, "calloc"))
    shmem_calloc(number, 1);
  else if (is(call, "align"))
    shmem_align(number, 64);
  else if (is(call, "realloc"))
    shmem_realloc(blocks[0], number);
  else if (is(call, "free"))
    shmem_free(blocks[number]);
  else if (is(call, "barrier"))
    shmem_barrier_all();
  else if (is(call, "broadcast"))
    shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, number, 0);
  else if (is(call, "fcollect"))
    shmem_long_fcollect(SHMEM_TEAM_WORLD, dest, source, number);
  else if (is(call, "reduce"))
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, number);
  else if (!is(call, "nothing"))
    reject(call);
}

static void lock_twice(char **arguments) {
  (void)arguments;
  shmem_set_lock(&lock);
  shmem_set_lock(&lock);
}

/* Takes the whole of a heap of the given size, in blocks of the given size. */
static void fill(char **arguments) {
  const size_t total = strtoul(arguments[0], NULL, 0), each = strtoul(arguments[1], NULL, 0);
  char *last = NULL;
  for (size_t taken = 0; taken < total; taken += each) {
    CHECK((last = shmem_malloc(each)) != NULL);
    shmem_char_p(last + each - 1, 'x', 1 - shmem_my_pe());
  }
  CHECK(last && !shmem_malloc(1) && !shmem_calloc(1, 1) && !shmem_align(64, 1));
  CHECK(!shmem_realloc(last, each + 1) && last[each - 1] == 'x');
  shmem_free(last);
  CHECK(shmem_malloc(each));
  printf("PE %d filled the heap\n", shmem_my_pe());
}

static void ask_too_much(char **arguments) {
  (void)arguments;
  void *block = shmem_malloc(8);
  CHECK(!shmem_malloc(SIZE_MAX) && !shmem_realloc(block, SIZE_MAX));
  CHECK(!shmem_calloc(SIZE_MAX / 2 + 2, 2) && !shmem_align(SIZE_MAX, 8));
  CHECK(shmem_malloc(8));
}

static void calloc_words(char **arguments) {
  CHECK(!shmem_calloc(strtoul(arguments[0], NULL, 0), 8));
}

static void far_index(char **arguments) {
  (void)arguments;
  shmem_char_p((char *)shmem_malloc(1000) + (1 << 20), 'x', 0);
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {
      SCENARIO(release),      SCENARIO(differ),       SCENARIO(lock_twice), SCENARIO(fill),
      SCENARIO(ask_too_much), SCENARIO(calloc_words), SCENARIO(far_index),  {0}};
  CHECK(argc > 1);
  shmem_init();
  run_scenario(scenarios, argv);
  shmem_finalize();
  return 0;
}
