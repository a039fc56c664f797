/* Usage: PROGRAM wrong|right [SCENARIO]
 *
 * Each scenario is a program for three PEs with one race, whose lines are marked, and a corrected
 * twin. A comment that begins with "cure:" gives a pattern for the report's advice. Without a name,
 * all of a file's scenarios run in turn. */
#ifndef RACES_H
#define RACES_H

#include <shmem.h>
#include <shmemx.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LENGTH = 16 };

static int right, me;
static long x, y, flag, reply, lock, other_lock, flags[4], data[LENGTH], result[3 * LENGTH];
static uint64_t signals[2];
static volatile long sink;

static struct {
  const char *name;
  void (*run)(void);
} scenarios[256];
static int scenario_count;

#define RACE(scenario)                                                                             \
  static void scenario(void);                                                                      \
  __attribute__((constructor)) static void add_##scenario(void) {                                  \
    scenarios[scenario_count].name = #scenario;                                                    \
    scenarios[scenario_count++].run = scenario;                                                    \
  }                                                                                                \
  static void scenario(void)

/* Long enough for any put to land, so that the wrong program gets the right values. */
static inline void nap(void) {
  const struct timespec length = {0, 20000000};
  nanosleep(&length, NULL);
}

/* Makes the compiler load a value, and store what it is given a pointer to. */
static inline void use(long value) { __asm__ volatile("" : : "r"(value)); }
static inline void escape(void *pointer) { __asm__ volatile("" : : "r"(pointer) : "memory"); }

static inline void raise_flag(long *which, int pe) { shmem_long_atomic_set(which, 1, pe); }
static inline void await_flag(long *which) { shmem_long_wait_until(which, SHMEM_CMP_EQ, 1); }

int main(int argc, char **argv) {
  int provided, found = 0;
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
  me = shmem_my_pe();
  right = argc > 1 && strcmp(argv[1], "right") == 0;
  for (int index = 0; index < scenario_count; ++index) {
    if (argc > 2 && strcmp(argv[2], scenarios[index].name) != 0)
      continue;
    x = y = flag = reply = lock = other_lock = sink = 0;
    memset(flags, 0, sizeof flags);
    memset(data, 0, sizeof data);
    memset(result, 0, sizeof result);
    memset(signals, 0, sizeof signals);
    shmem_barrier_all();
    scenarios[index].run();
    shmem_barrier_all();
    found = 1;
  }
  shmem_finalize();
  return found ? 0 : 91;
}

#endif
