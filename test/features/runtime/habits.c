/* Usage: habits SCENARIO
 * What correct programs do that could pass for a race, and how racy ones end. */
#define _POSIX_C_SOURCE 200809L
#include "../support/scenario.h"

#include <assert.h>
#include <dlfcn.h>
#include <shmem.h>
#include <signal.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/time.h>

static long count, total, flag, data[64];
static int me, next, pes;

static void ring_by_polling(void) {
  volatile long *token = &flag;
  long copy[64];
  for (long round = 1; round <= 50; ++round) {
    while (*token != round - (me == 0)) {
    }
    shmem_long_get(copy, data, 64, me);
    shmem_long_put(data, copy, 64, next);
    shmem_fence();
    shmem_long_p(&flag, round, next);
  }
}

static void flags_through_pointer(void) {
  long *theirs = shmem_ptr(data, next);
  for (int i = 0; i < 64; ++i)
    theirs[i] = i + 1;
  for (int i = 0; i < 64; ++i) {
    shmem_long_wait_until(&data[i], SHMEM_CMP_NE, 0);
    CHECK(data[i] == i + 1);
  }
}

static void count_at_exit(void) {
  for (int i = 0; i < 100; ++i) {
    free(memset(malloc(1 + 8 * i), 0xff, 1 + 8 * i));
    shmem_long_atomic_inc(&count, 0);
  }
  shmem_finalize();
}
static void atomics_at_exit(void) {
  shmem_long_atomic_inc(&count, 0);
  atexit(count_at_exit);
  exit(0);
}

static volatile sig_atomic_t ticks;
static void tick(int number) { ticks += number == SIGALRM; }
static void handler_interrupts_malloc(void) {
  struct sigaction action = {.sa_handler = tick};
  sigaction(SIGALRM, &action, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  while (ticks < 2000)
    free(memset(malloc(5000), 0, 8));
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
  CHECK(signal(SIGALRM, SIG_IGN) == tick);
}

static void late_plug_in(void) {
  CHECK(dlopen(getenv("PLUG_IN"), RTLD_NOW) != NULL);
  ring_by_polling();
}

static void reuses_delivered_source(void) {
  static uint64_t arrived, answered;
  long source = 0;
  for (long round = 1; round <= 20 && me < 2; ++round) {
    if (me == 0) {
      source = round;
      shmem_put_signal_nbi(data, &source, 1, &arrived, round, SHMEM_SIGNAL_SET, 1); /* @reuse */
      shmem_signal_wait_until(&answered, SHMEM_CMP_EQ, round);
    } else {
      shmem_signal_wait_until(&arrived, SHMEM_CMP_EQ, round);
      CHECK(data[0] == round);
      shmem_signal_set(&answered, round, 0);
    }
  }
  shmem_quiet();
}

static void update(long *word) { shmem_long_p(word, shmem_long_g(word, 0) + 1, 0); /* @update */ }

static void two_races(void) {
  long *block = shmem_calloc(4, sizeof(long)); /* @block */
  update(&count);
  shmem_long_p(&block[2], me, 0); /* @put */
}

static void racy_global_exit(void) {
  update(&count);
  shmem_barrier_all();
  shmem_global_exit(0);
}

/* PE 2 finds the race, as the job ends. */
static void global_exit_elsewhere(void) {
  if (me == 0)
    shmem_long_p(&count, 1, 2);
  shmem_sync_all();
  if (me == 1)
    shmem_global_exit(shmem_long_g(&count, 2) < 0);
}

/* NOLINTNEXTLINE(bugprone-signal-handler): programs do this. */
static void give_up(int number) { shmem_global_exit(number); }
static void global_exit_from_handler(void) {
  signal(SIGALRM, give_up);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 20000}}, NULL);
  for (;;)
    shmem_long_atomic_inc(&count, me);
}

static void racy_assertion(void) {
  if (me == 0)
    shmem_long_p(&count, 1, 1); /* @asserted_put */
  shmem_sync_all();
  assert(me != 1 || count == 2); /* @assertion */
}

static void private_reduction(void) {
  long own = me;
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &total, &own, 1); /* @private */
}

/* Ever new pages, words and flags. Prints the peak memory, in KiB, after each of two stretches. */
static void long_run(void) {
  enum { PAGES = 1 << 12, WORDS = 512 };
  long(*table)[WORDS] = shmem_calloc(PAGES, sizeof *table);
  memset(table, 0, PAGES * sizeof *table);
  shmem_barrier_all();
  for (long stretch = 0, turn = 1; stretch < 2; ++stretch) {
    for (long round = 0; round < 60000; ++round, ++turn) {
      long *page = table[turn * 61 % PAGES];
      shmem_ctx_t context;
      shmem_ctx_create(0, &context);
      shmem_ctx_long_p(context, &page[turn % WORDS], turn, next);
      shmem_ctx_destroy(context);
      shmem_long_atomic_set(&flag, turn, next);
      shmem_quiet();
      shmem_long_wait_until(&flag, SHMEM_CMP_GE, turn);
      total += page[turn % WORDS];
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (me == 0)
      printf("%ld\n", usage.ru_maxrss);
  }
  update(&count);
}

int main(int argc, char **argv) {
  static const struct plain_scenario scenarios[] = {SCENARIO(ring_by_polling),
                                                    SCENARIO(reuses_delivered_source),
                                                    SCENARIO(two_races),
                                                    SCENARIO(racy_global_exit),
                                                    SCENARIO(racy_assertion),
                                                    SCENARIO(private_reduction),
                                                    SCENARIO(long_run),
                                                    SCENARIO(global_exit_elsewhere),
                                                    SCENARIO(global_exit_from_handler),
                                                    SCENARIO(flags_through_pointer),
                                                    SCENARIO(atomics_at_exit),
                                                    SCENARIO(handler_interrupts_malloc),
                                                    SCENARIO(late_plug_in),
                                                    {0}};
  CHECK(argc == 2);
  shmem_init();
  me = shmem_my_pe();
  pes = shmem_n_pes();
  next = (me + 1) % pes;
  run_plain_scenario(scenarios, argv[1]);
  shmem_finalize();
  printf("PE %d has ended\n", me);
  return 0;
}
