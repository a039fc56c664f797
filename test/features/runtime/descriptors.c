/* Usage: descriptors SCENARIO
 * The last of eight PEs uses up its open files, and then has its first contact with PE 4.
 * Collectives have connected only PEs that are a power of two apart. */
#define _POSIX_C_SOURCE 200809L
#include "../support/scenario.h"

#include <shmem.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { stranger = 4, exhausted = 7, words = 1 << 14 };
static long block[words];
static long is_done;
static int me;

static void use_up_files(void) {
  while (me == exhausted && dup(STDOUT_FILENO) >= 0) {
  }
  shmem_barrier_all();
}

/* It is too large for a datagram. */
static void get_block_of(int pe) {
  static long copy[words];
  shmem_long_get(copy, block, words, pe);
  CHECK(copy[words - 1] == pe);
}

static void call_exhausted_pe(void) {
  if (me != stranger)
    return;
  get_block_of(exhausted);
  shmem_long_atomic_set(&is_done, 1, exhausted);
}

static void is_called_while_waiting(void) {
  use_up_files();
  call_exhausted_pe();
}

static void is_called_while_computing(void) {
  use_up_files();
  call_exhausted_pe();
  while (me == exhausted && !*(volatile long *)&is_done)
    nanosleep(&(struct timespec){0, 1000000}, NULL);
}

/* Under a limit of 1,024, the descriptors that Weft keeps in reserve have numbers from 300 up. */
static void is_called_beyond_help(void) {
  if (me == exhausted)
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 100}) == 0);
  is_called_while_waiting();
}

static void calls(void) {
  use_up_files();
  if (me == exhausted)
    get_block_of(stranger);
}

int main(int argc, char **argv) {
  static const struct plain_scenario scenarios[] = {SCENARIO(is_called_while_waiting),
                                                    SCENARIO(is_called_while_computing),
                                                    SCENARIO(is_called_beyond_help),
                                                    SCENARIO(calls),
                                                    {0}};
  CHECK(argc == 2);
  shmem_init();
  me = shmem_my_pe();
  block[words - 1] = me;
  run_plain_scenario(scenarios, argv[1]);
  shmem_finalize();
  return 0;
}
