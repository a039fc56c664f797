/* Usage: last_output SCENARIO [ARGUMENT]
 * The last PE ends the job while every PE has output that it has not flushed. */
#define _GNU_SOURCE
#include "../support/scenario.h"

#include <glob.h>
#include <shmem.h>
#include <signal.h>
#include <unistd.h>

static int me, last;
static long process;

/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.*): glibc has no snprintf_s and its kin. */
static int has_stopped(long pid) {
  char pattern[64];
  snprintf(pattern, sizeof pattern, "/proc/%ld/task/*/stat", pid);
  glob_t threads;
  CHECK(glob(pattern, 0, NULL, &threads) == 0);
  char state = 'T';
  for (size_t i = 0; i < threads.gl_pathc && state == 'T'; ++i) {
    FILE *file = fopen(threads.gl_pathv[i], "r");
    CHECK(file && fscanf(file, "%*d (%*[^)]) %c", &state) == 1);
    fclose(file);
  }
  globfree(&threads);
  return state == 'T';
}
/* NOLINTEND(clang-analyzer-security.insecureAPI.*) */

/* Argument: the PE to stop. */
static void stop_a_pe(char **arguments) {
  printf("PE %d was here\n", me);
  process = getpid();
  shmem_barrier_all();
  if (me != last)
    return;
  const long pid = shmem_long_g(&process, atoi(arguments[0]));
  CHECK(kill((pid_t)pid, SIGSTOP) == 0);
  while (!has_stopped(pid))
    usleep(1000);
  shmem_global_exit(0);
}

/* Argument: how the job ends. The output is more than a pipe holds. */
static void print_much(char **arguments) {
  printf("%*d\n", 100000 - 1, me);
  shmem_barrier_all();
  if (me == last && is(arguments[0], "global_exit"))
    shmem_global_exit(0);
  if (me == last)
    shmem_long_p(&process, 0, last + 1);
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {SCENARIO(stop_a_pe), SCENARIO(print_much), {0}};
  static char buffer[1 << 18];
  CHECK(argc == 3);
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  shmem_init();
  me = shmem_my_pe();
  last = shmem_n_pes() - 1;
  run_scenario(scenarios, argv);
  for (;;)
    pause();
}
