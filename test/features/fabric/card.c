/* What has gone wrong on cards, or on their models. It runs on both. */
#define _GNU_SOURCE
#include "../support/scenario.h"

#include <shmemx.h>

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { mebibyte = 1 << 20, words = mebibyte / sizeof(long) };

static long global[2 * words + 1];
static const long constant[words] = {7};

static int next_pe(void) { return (shmem_my_pe() + 1) % shmem_n_pes(); }

static void count(long *counter, long expected) {
  shmem_barrier_all();
  CHECK(shmem_long_atomic_fetch_add(counter, 1, next_pe()) == expected);
  shmem_barrier_all();
}

/* Each kind of large transfer, and then an atomic on the memory that it came from. */
static void large(char **unused) {
  (void)unused;
  long *segments[] = {shmem_calloc(2 * words + 1, sizeof(long)), global};
  for (int i = 0; i < 2; ++i) {
    long *one = segments[i], *other = one + words, *counter = other + words;
    one[words - 1] = 5;
    shmem_long_put(other, one, words, next_pe());
    count(counter, 0);
    shmem_long_get(one, other, words, next_pe());
    count(counter, 1);
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, other, one, words);
    count(counter, 2);
    CHECK(other[words - 1] == 5L * shmem_n_pes());
    shmem_barrier_all();
    shmem_long_put(other, constant, words, next_pe());
    count(counter, 3);
    CHECK(other[0] == 7 && other[words - 1] == 0);
  }
}

/* Both processes write to pinned pages, and then the parent's are used again. */
static void forks(char **unused) {
  (void)unused;
  long *heap = shmem_calloc(words, sizeof *heap), *private = calloc(words, sizeof *private);
  shmemx_region_t region;
  CHECK(heap && private && shmemx_register(private, mebibyte, &region) == 0);
  for (long round = 1; round <= 2; ++round) {
    int status = 0;
    const pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
      CHECK(heap[0] == round - 1);
      heap[0] = global[0] = -1;
      free(calloc(64, mebibyte));
      _exit(42);
    }
    heap[1] = global[1] = private[1] = round;
    CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 42);
    CHECK(system("exit 3") == 3 << 8);

    long seen = 0;
    shmemx_region_t theirs;
    shmemx_send(&region, sizeof region, (shmem_my_pe() + shmem_n_pes() - 1) % shmem_n_pes());
    shmemx_recv(&theirs, sizeof theirs, next_pe(), NULL);
    shmemx_region_get(&seen, &theirs, sizeof seen, sizeof seen);
    CHECK(seen == round && shmem_long_g(&heap[1], next_pe()) == round);
    CHECK(shmem_long_g(&global[1], next_pe()) == round);
    shmem_long_p(&heap[0], round, next_pe());
    count(&global[0], round - 1);
    CHECK(heap[0] == round);
  }
  shmemx_deregister(&region);
  free(private);
}

/* A block of each size in MiB. PE 0 prints which it got. */
static void allocate(char **sizes) {
  for (; *sizes; ++sizes) {
    const size_t length = strtoul(*sizes, NULL, 0) * words;
    long *block = shmem_calloc(length, sizeof *block);
    if (block) {
      shmem_long_put(block, constant, words, next_pe());
      count(&block[length - 1], 0);
      CHECK(block[0] == 7);
    }
    if (shmem_my_pe() == 0)
      printf("%s %s\n", *sizes, block ? "allocated" : "refused");
  }
}

/* With no room left under the limit, as if an MPI library had pinned it all. */
static void squeeze(char **unused) {
  (void)unused;
  const struct rlimit little = {mebibyte, mebibyte};
  CHECK(setrlimit(RLIMIT_MEMLOCK, &little) == 0);
  shmem_long_wait_until(global, SHMEM_CMP_EQ, 1);
}

/* PE 2 reads what PE 0 has put to PE 1 and quieted. */
static void relay(char **unused) {
  (void)unused;
  long *data = &global[0], *flag = &global[1];
  for (long round = 1; round <= 200; ++round) {
    if (shmem_my_pe() == 0) {
      shmem_long_p(data, round, 1);
      shmem_quiet();
      shmem_long_atomic_set(flag, round, 2);
      shmem_long_wait_until(flag, SHMEM_CMP_EQ, round);
    } else if (shmem_my_pe() == 2) {
      shmem_long_wait_until(flag, SHMEM_CMP_EQ, round);
      CHECK(shmem_long_g(data, 1) == round);
      shmem_long_atomic_set(flag, round, 0);
    }
  }
}

/* Polls once, and then stays out of the library, so many times. */
static void doze(char **arguments) {
  for (int round = atoi(arguments[0]); round > 0; --round) {
    CHECK(!shmem_long_test(global, SHMEM_CMP_EQ, 1));
    usleep(20000);
  }
}

static volatile sig_atomic_t terminations;
static void on_termination(int signal) { terminations += signal == SIGTERM; }

static void terminate(char **unused) {
  (void)unused;
  raise(SIGTERM);
  CHECK(terminations == 1);
  count(global, 0);
}

int main(int argc, char **argv) {
  CHECK(argc > 1);
  static const struct scenario list[] = {
      SCENARIO(large), SCENARIO(forks), SCENARIO(allocate),  SCENARIO(squeeze),
      SCENARIO(relay), SCENARIO(doze),  SCENARIO(terminate), {0}};
  if (is(argv[1], "terminate"))
    signal(SIGTERM, on_termination);
  shmem_init();
  run_scenario(list, argv);
  shmem_finalize();
}
