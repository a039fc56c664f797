/* Times the kernels named on the command line, each for about BUDGET seconds.
 *
 *   bench BUDGET LIMIT HEAP_BYTES [KERNEL heap|global BYTES]...
 *
 * Prints a line for each, in order: "bench: " and then the nanoseconds an operation took, or
 * "unavailable". The nanoseconds are the mean, the median and the 99th percentile; the last two are
 * zero for a kernel that has no laps. The job ends early with "bench: wrong" if a result is wrong,
 * and with "bench: hang" if a kernel takes LIMIT seconds.
 */
#define _POSIX_C_SOURCE 200809L
#include "bench.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GLOBAL_BYTES = 2 << 20, FEW_OPERATIONS = 1000 };
static const double shortest_lap = 4e-6; /* In seconds. */

static const struct {
  const char *name;
  Kernel *run;
} kernels[] = {
    {"put_stream", put_stream},
    {"put_quiet", put_quiet},
    {"put_block", put_block},
    {"get_block", get_block},
    {"get_to_malloc", get_to_malloc},
    {"put_burst", put_burst},
    {"halo", halo},
    {"copy_floor", copy_floor},
    {"put_strided", put_strided},
    {"get_blocking", get_blocking},
    {"get_random", get_random},
    {"fetch_add", fetch_add},
    {"add_random", add_random},
    {"add_scattered", add_scattered},
    {"ping_pong", ping_pong},
    {"ping_pong_floor", ping_pong_floor},
    {"barrier", barrier},
    {"lock", lock},
    {"allocate", allocate},
    {"sum", sum},
    {"broadcast", broadcast},
    {"fcollect", fcollect},
    {"alltoall", alltoall},
    {"get_from_computing", get_from_computing},
    {"get_from_rested", get_from_rested},
    {"fetch_add_on_computing", fetch_add_on_computing},
    {"plain_ping_pong", plain_ping_pong},
    {"signal_round_trip", signal_round_trip},
    {"notice_round_trip", notice_round_trip},
    {"message_round_trip", message_round_trip},
    {"call_random", call_random},
    {"gather_random", gather_random},
    {"alltoall_uneven", alltoall_uneven},
    {"exchange", exchange},
    {"exchange_by_puts", exchange_by_puts},
    {"write_file", write_file},
};

int me, n_pes;
static _Alignas(PAGE_BYTES) long globals[GLOBAL_BYTES / sizeof(long)];

static _Noreturn void give_up(const char *reason) {
  fprintf(stderr, "PE %d: %s\n", me, reason);
  fflush(NULL);
  shmem_global_exit(EXIT_FAILURE);
  abort();
}

void fail(const char *what, long actual, long expected) {
  fprintf(stderr, "PE %d: %s is %ld, but should be %ld\n", me, what, actual, expected);
  puts("bench: wrong");
  give_up("the results are wrong");
}

void require_memory(Trial trial, size_t bytes) {
  if (bytes > trial.capacity)
    give_up("the kernel's buffers do not fit the benchmark's memory");
}

/* Each PE minds its own time limit, so none is left spinning if its launcher loses track of it. */
static void report_hang(int signal_number) {
  static const char line[] = "bench: hang\n";
  const ssize_t written = write(STDOUT_FILENO, line, sizeof line - 1);
  _exit(written < 0 ? EXIT_FAILURE : 128 + signal_number);
}

static Kernel *kernel_named(const char *name) {
  for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
    if (strcmp(kernels[i].name, name) == 0)
      return kernels[i].run;
  give_up("no such kernel");
}

/* Runs a trial and gives every PE the time that PE 0 saw, so that all choose the same count. */
static double run_trial(Kernel *kernel, Trial trial) {
  static double seconds;
  seconds = kernel(trial);
  shmem_barrier_all();
  const double agreed = shmem_double_g(&seconds, 0);
  shmem_barrier_all();
  return agreed;
}

/* Raises the count until a trial fills half the budget. The shorter trials are the warm-up. */
static double seconds_per_operation(Kernel *kernel, Trial trial, double budget) {
  trial.count = 1;
  set_lap_length(1);
  if (run_trial(kernel, trial) == UNAVAILABLE)
    return UNAVAILABLE;
  for (trial.count = 2;;) {
    double seconds = run_trial(kernel, trial);
    /* So few operations may have filled the budget only by losing the CPU once. */
    if (seconds >= budget / 2 && trial.count < FEW_OPERATIONS)
      seconds = run_trial(kernel, trial);
    if (seconds >= budget / 2)
      return seconds / (double)trial.count;
    set_lap_length(1 + (long)(shortest_lap * (double)trial.count / (seconds + 1e-9)));
    const double growth = seconds > budget / 16 ? budget / seconds : 8;
    trial.count = (long)((double)trial.count * growth);
  }
}

int main(int argc, char **argv) {
  if (argc < 4 || argc % 3 != 1) {
    fprintf(stderr, "usage: %s BUDGET LIMIT HEAP_BYTES [KERNEL heap|global BYTES]...\n", argv[0]);
    return EXIT_FAILURE;
  }
  const double budget = strtod(argv[1], NULL);
  const unsigned limit = (unsigned)strtoul(argv[2], NULL, 10);
  const size_t heap_bytes = strtoul(argv[3], NULL, 10);
  signal(SIGALRM, report_hang);
  alarm(limit);

  shmem_init();
  me = shmem_my_pe();
  n_pes = shmem_n_pes();
  if (n_pes % 2 != 0)
    give_up("the kernels pair the PEs, so their number must be even");
  long *heap = shmem_align(PAGE_BYTES, heap_bytes);
  if (heap == NULL)
    give_up("the symmetric heap is too small");
  clear(heap, heap_bytes);
  clear(globals, GLOBAL_BYTES);

  for (char **words = argv + 4; *words != NULL; words += 3) {
    const int global = strcmp(words[1], "global") == 0;
    const Trial trial = {.bytes = strtoul(words[2], NULL, 10),
                         .memory = global ? globals : heap,
                         .capacity = global ? GLOBAL_BYTES : heap_bytes};
    alarm(limit);
    const double seconds = seconds_per_operation(kernel_named(words[0]), trial, budget);
    const Spread spread = spread_of_laps();
    if (me == 0 && seconds == UNAVAILABLE)
      puts("bench: unavailable");
    else if (me == 0)
      printf("bench: %.3f %.3f %.3f\n", 1e9 * seconds, 1e9 * spread.median, 1e9 * spread.tail);
    fflush(stdout);
  }

  shmem_free(heap);
  shmem_finalize();
  return 0;
}
