/* Usage: PROGRAM SCENARIO. For two PEs under --check, with -fcheck-shmem and OpenMP. */
#include "../support/old_glibc.h"
#include "../support/scenario.h"

#include <pthread.h>
#include <shmem.h>
#include <signal.h>
#include <unistd.h>

static long count, never, table[4096];

/* PE 0 puts to what PE 1 stores to, and neither will ever complete another call. */
static void race(void) {
  if (shmem_my_pe() == 0) {
    shmem_long_p(&count, 1, 1); /* @put */
    shmem_quiet();
  } else {
    count = 2; /* @store */
  }
}

static void await_nothing(void) { shmem_long_wait_until(&never, SHMEM_CMP_EQ, 1); }

static void in_wait(void) {
  race();
  await_nothing();
}

static void in_barrier(void) {
  race();
  shmem_my_pe() == 0 ? await_nothing() : shmem_barrier_all();
}

static void in_exit(void) {
  race();
  if (shmem_my_pe() == 0)
    await_nothing();
  exit(0);
}

/* It sends itself the signal that --timeout sends. The store's line goes on to other words. */
static void outside_library(void) {
  if (shmem_my_pe() == 0) {
    shmem_long_p(&table[0], 1, 1); /* @far_put */
    shmem_quiet();
  } else {
    for (int index = 0; index < 4096; index += 512)
      table[index] = 2; /* @scattered */
  }
  race();
  kill(getpid(), SIGURG);
  for (;;)
    pause();
}

static void *work(void *unused) {
#pragma omp task
  shmem_long_atomic_inc(&count, 0);
#pragma omp parallel num_threads(1)
  shmem_quiet();
  return unused;
}

static size_t bytes_in_use(void) {
#if __GLIBC_PREREQ(2, 33)
  return mallinfo2().uordblks;
#else
  return mallinfo().uordblks;
#endif
}

/* Prints the bytes in use after each of two equal runs of threads. */
static void short_threads(void) {
  for (int round = 0; round < 2; ++round) {
    for (int left = 1000; left > 0 && shmem_my_pe() == 0; --left) {
      pthread_t thread;
      CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
      CHECK(pthread_join(thread, NULL) == 0);
    }
    if (shmem_my_pe() == 0)
      printf("%zu\n", bytes_in_use());
  }
}

int main(int argc, char **argv) {
  const struct plain_scenario scenarios[] = {SCENARIO(in_wait),       SCENARIO(in_barrier),
                                             SCENARIO(in_exit),       SCENARIO(outside_library),
                                             SCENARIO(short_threads), {NULL, NULL}};
  CHECK(argc == 2);
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, NULL);
  run_plain_scenario(scenarios, argv[1]);
  shmem_finalize();
}
