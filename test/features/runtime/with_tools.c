/* Usage: with_tools SCENARIO
 * A program that works on every kind of symmetric memory, and then may go wrong on PE 1. */
#include "../support/scenario.h"

#include <limits.h>
#include <shmem.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static long global[4];
static char idle[64 << 20];
static int me;
static volatile sig_atomic_t signals_seen;

static void count_signal(int number) { signals_seen += number != 0; }

static const int own_signals[] = {SIGINT, SIGTERM, SIGSEGV, SIGBUS, SIGUSR1, SIGALRM, SIGPIPE};
enum { signal_count = sizeof own_signals / sizeof *own_signals };

static void exchange(void) {
  enum { count = 100000 };
  long *block = shmem_calloc(count, sizeof *block);
  const int other = me ^ 1;
  shmem_long_p(&global[3], 10 + me, other);
  shmem_long_atomic_add(&block[count - 1], 20 + me, other);
  shmem_char_p(idle, 1, other);
  shmem_barrier_all();
  CHECK(global[3] == 10 + other && block[count - 1] == 20 + other && idle[0] == 1);
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, block, block, count);
  CHECK(block[count - 1] == 41);
  shmem_free(block);
}

static void correct(char **arguments) { (void)arguments; }

static void forks(char **arguments) {
  (void)arguments;
  const pid_t child = fork();
  if (child == 0)
    _exit(global[3]++ != 10);
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0 && global[3] == 10);
}

/* With so much in use, the child's copy is made after the fork. */
static void forks_with_much_memory(char **arguments) {
  enum { size = 16 << 20, step = 4096 };
  char *block = malloc(size);
  for (int round = 0; round < 3; ++round) {
    for (int i = 0; i < size; i += step)
      block[i] = 1;
    const pid_t child = fork();
    if (child == 0) {
      forks(arguments);
      for (int i = 0; i < size; i += step)
        CHECK(block[i] == 1);
      exit(0);
    }
    for (int i = 0; i < size; i += step)
      block[i] = 2;
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }
  free(block);
}

static void overrun_global(char **arguments) {
  long *volatile unchecked = global;
  unchecked[atoi(arguments[0])] = 1;
}

static void overrun_malloc(char **arguments) {
  volatile char *block = malloc(4);
  block[atoi(arguments[0])] = 1;
  free((void *)block);
}

static void leak(char **arguments) {
  for (int i = atoi(arguments[0]); i > 0; --i)
    CHECK(malloc(100)); /* NOLINT(clang-analyzer-unix.Malloc) */
}

static void overflow(char **arguments) { printf("%d\n", INT_MAX + atoi(arguments[0])); }

static void crash(char **arguments) {
  (void)arguments;
  abort();
}

static void raise_signals(char **arguments) {
  (void)arguments;
  for (int i = 0; i < signal_count; ++i)
    raise(own_signals[i]);
  CHECK(signals_seen == signal_count);
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {SCENARIO(correct),
                                              SCENARIO(forks),
                                              SCENARIO(overrun_global),
                                              SCENARIO(overrun_malloc),
                                              SCENARIO(leak),
                                              SCENARIO(overflow),
                                              SCENARIO(crash),
                                              SCENARIO(raise_signals),
                                              SCENARIO(forks_with_much_memory),
                                              {0}};
  CHECK(argc > 1);
  for (int i = 0; is(argv[1], "raise_signals") && i < signal_count; ++i)
    signal(own_signals[i], count_signal);
  shmem_init();
  me = shmem_my_pe();
  exchange();
  if (me == 1)
    run_scenario(scenarios, argv);
  shmem_finalize();
  puts("ok");
  return 0;
}
