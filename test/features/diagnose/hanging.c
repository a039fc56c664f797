/* Usage: hanging SCENARIO
 * Jobs that would never end. The tests find a line by its @mark. */
#define _POSIX_C_SOURCE 200809L
#include "../support/scenario.h"

#include <shmem.h>
#include <time.h>
#include <unistd.h>

static long flag, lock;
static int me;

static void spin(void) {
  /* clang-format off */
  while (*(volatile long *)&flag == 0) {} /* @spin */
  /* clang-format on */
}

/* PE 0 waits for a flag, PE 1 computes, PE 2 sleeps, and the rest wait for those. */
static void scattered(void) {
  puts("ready");
  fflush(stdout);
  if (me == 0)
    shmem_long_wait_until(&flag, SHMEM_CMP_GT, 41); /* @wait */
  if (me == 1)
    spin();
  if (me == 2)
    sleep(100);        /* @sleep */
  shmem_barrier_all(); /* @barrier */
}

static void pollers(void) {
  while (me == 0 && !shmem_long_test(&flag, SHMEM_CMP_EQ, 1)) /* @test */
    nanosleep(&(struct timespec){0, 1000000}, NULL);
  static long flags[2];
  const int left_out[2] = {1, 0};
  while (me == 3)
    shmem_long_test_any(flags, 2, left_out, SHMEM_CMP_EQ, 1);   /* @any */
  while (shmem_long_atomic_compare_swap(&lock, 1, 2, 0) != 1) { /* @swap */
  }
}

static void all_wait(void) { shmem_long_wait_until(&flag, SHMEM_CMP_NE, 0); }

static void exit_early(void) {
  if (me == 1)
    exit(0); /* @exit */
  printf("PE %d waits\n", me);
  shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1); /* @abandoned */
}

static void keep_lock(void) {
  if (me == 1)
    shmem_set_lock(&lock);
  shmem_barrier_all();
  if (me != 1)
    shmem_set_lock(&lock); /* @lock */
}

/* No hang: PE 1 has long since gone when the flag comes. */
static void slow_sender(void) {
  if (me == 0) {
    sleep(1);
    shmem_long_p(&flag, 1, 2);
  } else if (me == 2) {
    shmem_long_wait_until(&flag, SHMEM_CMP_EQ, 1);
  }
}

int main(int argc, char **argv) {
  static const struct plain_scenario scenarios[] = {SCENARIO(scattered),
                                                    SCENARIO(pollers),
                                                    SCENARIO(all_wait),
                                                    SCENARIO(exit_early),
                                                    SCENARIO(keep_lock),
                                                    SCENARIO(slow_sender),
                                                    {0}};
  CHECK(argc == 2);
  shmem_init(); /* @init */
  me = shmem_my_pe();
  run_plain_scenario(scenarios, argv[1]);
  shmem_finalize(); /* @finalize */
  return 0;
}
