/* Usage: bugs SCENARIO wrong|right
 * Each scenario has one bug, or is its corrected twin. The tests find a line by its @mark. */
#define _POSIX_C_SOURCE 200809L
#include "../support/scenario.h"

#include <pthread.h>
#include <shmem.h>
#include <stdint.h>
#include <time.h>

static int wrong, me, last;
static long table[8], others[64], flag, lock, second_lock;

static void nap(long milliseconds) {
  nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL);
}

static void heap_overrun(void) {
  long *block = shmem_malloc(8 * sizeof *block); /* @overrun_block */
  shmem_malloc(64);
  if (me == 0)
    shmem_long_put(block, others, 8 + wrong, last); /* @heap_overrun */
}

/* Without a gap, this index would land in the next block. */
static void heap_index(void) {
  long *block = shmem_malloc(8 * sizeof *block);
  shmem_malloc(64);
  if (me == 0)
    shmem_long_atomic_inc(&block[7 + wrong], last); /* @heap_index */
}

static void global_overrun(void) {
  if (me == 0)
    shmem_long_get(others, table + 4, 4 + wrong, last); /* @global_overrun */
}

static void global_index(void) {
  static _Alignas(64) long before_padding[3], after_padding[1];
  if (me == 0)
    shmem_long_put(&before_padding[2 + wrong], after_padding, 1, last); /* @global_index */
}

static void local_overrun(void) {
  if (me == 0)
    shmem_long_get(table, others, 8 + wrong, last); /* @local_overrun */
}

static void stride_overrun(void) {
  if (me == 0)
    shmem_long_iput(table, others, 2, 1, 4 + wrong, last); /* @stride_overrun */
}

static void collective_overrun(void) {
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, table, others, 8 + wrong); /* @collective_overrun */
}

/* Without a quarantine, the second block would take the first one's place. */
static void use_after_free(void) {
  long *block = shmem_malloc(64); /* @freed_block */
  shmem_free(block);              /* @free */
  long *next = shmem_malloc(64);
  if (me == 0)
    shmem_long_p(wrong ? block : next, 1, last); /* @use_after_free */
}

static void use_after_realloc(void) {
  long *block = shmem_malloc(64), *moved = shmem_realloc(block, 1 << 20);
  if (me == 0)
    shmem_long_g(wrong ? block : moved, last); /* @use_after_realloc */
}

static void misaligned(void) {
  if (me == 0)
    shmem_long_atomic_add((long *)((char *)table + 8 - 4 * wrong), 1, last); /* @misaligned */
}

static int odd_one_out(void) { return wrong && me == last; }

static void other_routine(void) {
  if (odd_one_out())
    shmem_long_broadcast(SHMEM_TEAM_WORLD, table, others, 1, 0); /* @other_routine */
  else
    shmem_barrier_all(); /* @usual_routine */

  /* These are all the same to the specification. */
  shmem_init();
  me == 0 ? shmem_finalize() : shmem_sync_all();
  me == 0 ? (void)shmem_team_sync(SHMEM_TEAM_WORLD) : shmem_finalize();
}

static void other_type(void) {
  if (odd_one_out())
    shmem_double_sum_reduce(SHMEM_TEAM_WORLD, (double *)table, (double *)others, 2);
  else
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, table, others, 2);
}

static void other_root(void) {
  shmem_long_broadcast(SHMEM_TEAM_WORLD, table, others, 2, odd_one_out());
}

static void other_count(void) {
  shmem_long_collect(SHMEM_TEAM_WORLD, others, table, me + 1); /* Here counts may differ. */
  shmem_long_fcollect(SHMEM_TEAM_WORLD, others, table, 2 + odd_one_out());
}

static void other_size(void) { shmem_malloc(100 + odd_one_out()); }

static shmem_team_t copy_of_world(int size) {
  shmem_team_t team;
  shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, size, NULL, 0, &team); /* @split */
  return team;
}

static void other_split(void) { copy_of_world(1 + odd_one_out()); }

static void other_team(void) {
  shmem_team_t team = copy_of_world(last + 1);
  shmem_team_sync(odd_one_out() ? team : SHMEM_TEAM_WORLD); /* @other_team */
}

static void source_changed(void) {
  if (me != 0)
    return;
  shmem_long_put_nbi(table, others, 8, last); /* @put_nbi */
  if (!wrong)
    shmem_quiet();
  ++others[7];
  shmem_quiet(); /* @source_changed */
}

static void source_freed(void) {
  enum { size = 1 << 22 };
  void *block = shmem_malloc(size), *source = calloc(size, 1);
  static uint64_t signal;
  shmem_putmem_signal_nbi(block, source, size, &signal, 1, SHMEM_SIGNAL_SET, me);
  if (!wrong)
    shmem_quiet();
  free(source);
}

static void lock_not_held(void) {
  if (me == 0)
    shmem_set_lock(&lock);
  shmem_barrier_all();
  if (me == (wrong ? last : 0))
    shmem_clear_lock(&lock); /* @lock_not_held */
}

static void lock_twice(void) {
  if (me != 0)
    return;
  shmem_set_lock(&lock); /* @lock_once */
  if (!wrong)
    shmem_clear_lock(&lock);
  CHECK(shmem_test_lock(&lock) == 0); /* @lock_twice */
  lock = 0;                           /* A new lock in the old one's place. */
  for (int pe = 1; pe <= last; ++pe)
    shmem_long_p(&lock, 0, pe);
  shmem_quiet();
  shmem_set_lock(&lock);
  shmem_clear_lock(&lock);
}

/* The later team or context must not take the dead one's handle. */
static void dead_team(void) {
  shmem_team_t first = copy_of_world(last + 1);
  shmem_team_destroy(first);
  shmem_team_t second = copy_of_world(last + 1);
  shmem_team_sync(wrong ? first : second); /* @dead_team */
}

static void dead_context(void) {
  shmem_ctx_t first, second;
  shmem_ctx_create(0, &first);
  shmem_ctx_destroy(first);
  shmem_ctx_create(0, &second);
  shmem_ctx_long_p(wrong ? first : second, &table[me], 1, last); /* @dead_context */
}

static void *put_on(void *context) {
  shmem_ctx_long_p(context, &flag, 1, me); /* @second_thread */
  return NULL;
}

static void in_thread(void *(*run)(void *), void *argument) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, run, argument) == 0 && pthread_join(thread, NULL) == 0);
}

static void funneled(void) { in_thread(put_on, SHMEM_CTX_DEFAULT); }

static void *put_later(void *context) {
  nap(700);
  return put_on(context);
}

/* Nor is the wait a deadlock, while the other thread sleeps. */
static void serialized(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, put_later, SHMEM_CTX_DEFAULT) == 0);
  shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
  pthread_join(thread, NULL);
}

static void private_context(void) {
  shmem_ctx_t context;
  shmem_ctx_create(wrong ? SHMEM_CTX_PRIVATE : 0, &context);
  in_thread(put_on, context);
}

/* In the twin, the others wait long enough to be suspected. */
static void never_sent(void) {
  if (me == 0 && !wrong)
    nap(700);
  if (me == 0)
    shmem_long_p(&table[3], wrong ? 4 : 5, last);
  if (me == last)
    shmem_long_wait_until(&table[3], SHMEM_CMP_GE, 5); /* @never_sent */
  shmem_barrier_all();                                 /* @after_never_sent */
}

static void lock_order(void) {
  long *first = odd_one_out() ? &second_lock : &lock,
       *second = first == &lock ? &second_lock : &lock;
  if (me == 0 || me == last)
    shmem_set_lock(first); /* @first_lock */
  if (wrong)
    shmem_barrier_all();
  if (me == 0 || me == last) {
    shmem_set_lock(second); /* @second_lock */
    shmem_clear_lock(second);
    shmem_clear_lock(first);
  }
  shmem_barrier_all();
}

static void *wait_for_all(void *flags) {
  shmem_long_wait_until_all(flags, 4, NULL, SHMEM_CMP_EQ, 0); /* @wait_for_all */
  return NULL;
}

static void threads_stuck(void) {
  long *flags = shmem_calloc(4, sizeof *flags); /* @flags */
  flags[2] = wrong;
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, wait_for_all, flags) == 0);
  shmem_long_wait_until_any(flags + 2, 1, NULL, SHMEM_CMP_EQ, 0);
  pthread_join(thread, NULL);
}

static int thread_level_for(const char *scenario) {
  if (is(scenario, "funneled"))
    return wrong ? SHMEM_THREAD_FUNNELED : SHMEM_THREAD_SERIALIZED;
  return wrong && is(scenario, "serialized") ? SHMEM_THREAD_SERIALIZED : SHMEM_THREAD_MULTIPLE;
}

int main(int argc, char **argv) {
  static const struct plain_scenario scenarios[] = {
      SCENARIO(heap_overrun),       SCENARIO(heap_index),      SCENARIO(global_overrun),
      SCENARIO(global_index),       SCENARIO(local_overrun),   SCENARIO(stride_overrun),
      SCENARIO(collective_overrun), SCENARIO(use_after_free),  SCENARIO(use_after_realloc),
      SCENARIO(misaligned),         SCENARIO(other_routine),   SCENARIO(other_type),
      SCENARIO(other_root),         SCENARIO(other_count),     SCENARIO(other_size),
      SCENARIO(other_split),        SCENARIO(other_team),      SCENARIO(source_changed),
      SCENARIO(source_freed),       SCENARIO(lock_not_held),   SCENARIO(lock_twice),
      SCENARIO(dead_team),          SCENARIO(dead_context),    SCENARIO(funneled),
      SCENARIO(serialized),         SCENARIO(private_context), SCENARIO(never_sent),
      SCENARIO(lock_order),         SCENARIO(threads_stuck),   {0}};
  CHECK(argc == 3);
  wrong = is(argv[2], "wrong");
  shmem_init_thread(thread_level_for(argv[1]), NULL);
  me = shmem_my_pe();
  last = shmem_n_pes() - 1;
  run_plain_scenario(scenarios, argv[1]);
  shmem_finalize();
  return 0;
}
