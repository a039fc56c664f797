/* Scenarios for a program built with -finline-shmem. */
#define _GNU_SOURCE
#include "../support/scenario.h"

#include <dlfcn.h>
#include <shmem.h>
#include <sys/wait.h>
#include <unistd.h>

/* Counts the calls that an inlined routine passes on to the library. */
static int slow_calls;
#define SLOW(name) (slow_calls++, (__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
void pshmem_long_p(long *dest, long value, int pe) { SLOW(pshmem_long_p)(dest, value, pe); }
long pshmem_long_g(const long *source, int pe) { return SLOW(pshmem_long_g)(source, pe); }
long pshmem_long_atomic_fetch_add(long *dest, long value, int pe) {
  return SLOW(pshmem_long_atomic_fetch_add)(dest, value, pe);
}

static long word, answer;

static int start(void) {
  shmem_init();
  return 1 - shmem_my_pe();
}

/* Prints which of a put, a get and an atomic went to the library. */
static void report_paths(long *target, int pe) {
  slow_calls = 0;
  shmem_long_p(target, 5, pe);
  const int puts = slow_calls;
  shmem_quiet();
  CHECK(shmem_long_g(target, pe) == 5);
  const int gets = slow_calls - puts;
  CHECK(shmem_long_atomic_fetch_add(target, 2, pe) == 5);
  printf("put %d get %d atomic %d\n", puts, gets, slow_calls - puts - gets);
  shmem_barrier_all();
  CHECK(*target == 7);
}

/* The library may map a neighbour on first use. */
static void touch(const long *target, int pe) {
  (void)shmem_long_g(target, pe);
  shmem_barrier_all();
}

static void to_other(char **arguments) {
  (void)arguments;
  const int other = start();
  touch(&word, other);
  report_paths(&word, other);
}

static void to_self(char **arguments) {
  (void)arguments;
  report_paths(&word, 1 - start());
}

static void grown_heap(char **arguments) {
  (void)arguments;
  const int other = start();
  touch(shmem_malloc(sizeof(long)), other);
  long *block = shmem_malloc(sizeof(long) << 20);
  report_paths(&block[(1 << 20) - 1], other);
}

static void second_init(char **arguments) {
  start();
  shmem_finalize();
  to_other(arguments);
}

static void after_fork(char **arguments) {
  (void)arguments;
  const int other = start();
  touch(&word, other);
  if (fork() == 0)
    shmem_long_p(&answer, 1, other), _exit(0);
  int status;
  CHECK(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 1);
  report_paths(&word, other);
  CHECK(answer == 0);
}

/* This ends only if no load is hoisted out of its loop, and no store is merged with the next. */
static void spin(char **arguments) {
  (void)arguments;
  const int other = start();
  for (long turn = 1; turn <= 5; turn++)
    if (other == 1) {
      shmem_long_p(&word, turn, other);
      while (shmem_long_g(&answer, other) != turn)
        ;
    } else {
      for (long seen = 0; seen != turn;)
        shmem_long_get(&seen, &word, 1, 1);
      shmem_long_put(&answer, &turn, 1, 1);
    }
}

static void own_loads_and_stores(char **arguments) {
  (void)arguments;
  const int me = 1 - start();
  word = 1;
  CHECK(shmem_long_g(&word, me) == 1);
  word = 2;
  shmem_long_p(&word, 3, me);
  CHECK(word == 3);
}

static void by_address(char **arguments) {
  (void)arguments;
  void (*volatile put)(long *, long, int) = shmem_long_p;
  CHECK((void *)put == dlsym(RTLD_NEXT, "shmem_long_p"));
  put(&word, 9, start());
  shmem_barrier_all();
  CHECK(word == 9);
}

static void other_counts(char **arguments) {
  static long cells[4];
  const long values[2] = {1, 2};
  const int other = start();
  shmem_long_put(cells, values, 2, other);
  shmem_long_put(cells + 2, values, strtoul(arguments[0], NULL, 10), other);
  shmem_long_put(cells + 3, values, 0, other);
  shmem_barrier_all();
  CHECK(cells[0] == 1 && cells[1] == 2 && cells[2] == 1 && cells[3] == 0);
}

static void fault(char **arguments) {
  const char *kind = arguments[0];
  long local = 0;
  if (is(kind, "before_init"))
    shmem_long_p(&word, 1, 0);
  const int other = start();
  char *heap = shmem_malloc(64 << 10);
  if (is(kind, "pe"))
    shmem_long_p(&word, 1, 2);
  if (is(kind, "negative_pe"))
    shmem_long_atomic_inc(&word, -1);
  if (is(kind, "stack"))
    shmem_long_g(&local, other);
  if (is(kind, "end_of_heap")) /* Sooner or later, one of these straddles the end. */
    for (;; heap++)
      shmem_long_get(&local, (long *)heap, 1, other);
  if (is(kind, "null_source"))
    shmem_long_put(&word, NULL, 1, other);
  if (is(kind, "null_dest"))
    shmem_long_get(NULL, &word, 1, other);
  if (is(kind, "null_fetch"))
    shmem_long_atomic_fetch_inc_nbi(NULL, &word, other);
  shmem_finalize();
  if (is(kind, "after_finalize"))
    shmem_long_atomic_inc(&word, other);
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {SCENARIO(to_other),
                                              SCENARIO(to_self),
                                              SCENARIO(grown_heap),
                                              SCENARIO(second_init),
                                              SCENARIO(after_fork),
                                              SCENARIO(spin),
                                              SCENARIO(own_loads_and_stores),
                                              SCENARIO(by_address),
                                              SCENARIO(other_counts),
                                              SCENARIO(fault),
                                              {NULL, NULL}};
  CHECK(argc > 1);
  run_scenario(scenarios, argv);
  return 0;
}
