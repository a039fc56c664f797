/* Usage: profiled SCENARIO [ANYTHING]...
 * Traffic that is known in advance. The tests find a line by its @mark. */
#define _POSIX_C_SOURCE 200809L
#include "../support/scenario.h"

#include <pthread.h>
#include <shmem.h>
#include <stdint.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static long data[1 << 13], local[1 << 13];
static uint64_t signal;
static int me, next, previous;

/* A symbol such as C++ templates and operators give. */
static void odd(void) __asm__("\"</script><b id=injected>\"");
static void odd(void) { shmem_fence(); }
/* Older assemblers refuse such a name in an instruction. */
static void (*volatile call_odd)(void) = odd;

static void known(void) {
  for (int i = 0; i < 10 * (me + 1); ++i)
    shmem_long_p(data, i, next); /* @p */
  for (int i = 0; i < 3; ++i)
    shmem_long_put(data, local, 1 << 13, next);
  shmem_long_iput(data, local, 2, 1, 16, next);
  shmem_long_put_signal(data, local, 3, &signal, 1, SHMEM_SIGNAL_ADD, next);
  shmem_long_get_nbi(local, data, 100, previous);
  shmem_float_atomic_fetch((float *)data, me); /* @fetch */

  shmem_pcontrol(0);
  shmem_long_p(data, 0, previous);
  shmem_barrier_all();
  shmem_pcontrol(1);

  if (me == 0)
    nanosleep(&(struct timespec){0, 300000000}, NULL);
  shmem_barrier_all(); /* @barrier */
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, data, local, 5);
  call_odd();
  CHECK(chdir("/") == 0);
}

/* Over the whole run every PE computes for as long as any other. */
static void take_turns(void) {
  for (int late = 0; late < shmem_n_pes(); ++late) {
    if (me == late)
      nanosleep(&(struct timespec){0, 150000000}, NULL);
    shmem_barrier_all();
  }
}

static void chatty(void) {
  for (int i = 0; i < 1000; ++i) {
    shmem_long_g(data, 0); /* @g */
    shmem_quiet();         /* @quiet */
  }
}

static void reuses_source(void) {
  for (int i = 0; i < 1000; ++i) {
    local[0] = i;
    shmem_long_put_nbi(data, local, 1, next);
    shmem_quiet(); /* @frees */
  }
}

static void neighbours(void) {
  shmem_long_put(data, local, 1 + me, next);
  shmem_long_get(local, data, 64, (me + shmem_n_pes() / 4) % shmem_n_pes());
  shmem_barrier_all();
}

/* Two sites in turn, so that each call is a slice of the timeline. */
static void *alternate(void *unused) {
  for (int i = 0; i < 200; ++i) {
    shmem_long_p(data, i, next);
    shmem_fence();
  }
  return unused;
}

/* Prints the peak memory, in KiB, after each of two equal stretches. */
static void long_run(void) {
  for (int stretch = 0; stretch < 2; ++stretch) {
    for (int i = 0; i < 2000; ++i) {
      pthread_t thread;
      CHECK(pthread_create(&thread, NULL, alternate, NULL) == 0 && pthread_join(thread, NULL) == 0);
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
  }
}

static void twice(void) {
  shmem_long_p(data, 1, next);
  shmem_finalize();
  shmem_init();
  shmem_long_p(data, 2, next);
  exit(0);
}

static void hang(void) {
  shmem_long_p(data, 1, next);
  shmem_barrier_all();
  if (me == 0)
    sleep(100);
  while (me == 1 && !shmem_uint64_test(&signal, SHMEM_CMP_EQ, 1)) {
  }
  shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 1);
}

static void give_up(void) {
  if (me != 2)
    hang();
  shmem_long_p(data, 1, next);
  shmem_barrier_all();
  shmem_global_exit(3);
}

static void *await_signal(void *unused) {
  shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 1);
  return unused;
}

static void waiting_threads(void) {
  pthread_t threads[16];
  for (int i = 0; i < 16; ++i)
    CHECK(pthread_create(&threads[i], NULL, await_signal, NULL) == 0);
  nanosleep(&(struct timespec){0, 300000000}, NULL);
  shmem_signal_set(&signal, 1, me);
  for (int i = 0; i < 16; ++i)
    pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
  static const struct plain_scenario scenarios[] = {SCENARIO(known),
                                                    SCENARIO(chatty),
                                                    SCENARIO(reuses_source),
                                                    SCENARIO(neighbours),
                                                    SCENARIO(long_run),
                                                    SCENARIO(twice),
                                                    SCENARIO(give_up),
                                                    SCENARIO(hang),
                                                    SCENARIO(waiting_threads),
                                                    SCENARIO(take_turns),
                                                    {0}};
  CHECK(argc > 1);
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, NULL);
  me = shmem_my_pe();
  next = (me + 1) % shmem_n_pes();
  previous = (me + shmem_n_pes() - 1) % shmem_n_pes();
  run_plain_scenario(scenarios, argv[1]);
  shmem_finalize();
  return 0;
}
