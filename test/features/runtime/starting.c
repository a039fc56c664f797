/* Usage: starting SCENARIO
 * The ways in which a PE starts, starts again, and starts other processes. */
#define _DEFAULT_SOURCE
#include "../support/scenario.h"

#include <shmem.h>
#include <sys/wait.h>
#include <unistd.h>

static long initialised = 1, zeroed, inbox;

static int is_initialized(void) {
  int answer = -1;
  shmem_query_initialized(&answer);
  return answer;
}

/* Passes a value round the ring, through a global and through the heap. */
static void communicate(void) {
  static long round;
  const int me = shmem_my_pe(), pes = shmem_n_pes();
  long *block = shmem_calloc(1, sizeof *block);
  CHECK(block && *block == 0);
  shmem_barrier_all();
  round += 1000;
  shmem_long_p(&inbox, round + me, (me + 1) % pes);
  shmem_long_atomic_add(block, round + me, (me + 1) % pes);
  shmem_barrier_all();
  CHECK(inbox == round + (me + pes - 1) % pes && *block == inbox);
}

static void finish(void) {
  communicate();
  printf("PE %d is done\n", shmem_my_pe());
  shmem_finalize();
}

static void plain(char **arguments) {
  (void)arguments;
  initialised = 2;
  zeroed = 3;
  shmem_init();
  finish();
  CHECK(initialised == 2 && zeroed == 3 && inbox >= 1000);
}

static void nest(char **arguments) {
  (void)arguments;
  CHECK(!is_initialized());
  shmem_init();
  long *block = shmem_malloc(sizeof *block);
  *block = 7;
  shmem_init();
  shmem_finalize();
  CHECK(is_initialized() && shmem_long_g(block, 0) == 7);
  finish();
  CHECK(!is_initialized());
}

static void restart(char **arguments) {
  (void)arguments;
  for (int life = 0; life < 5; ++life) {
    int level = -1;
    CHECK(shmem_init_thread(SHMEM_THREAD_FUNNELED, &level) == 0 && level >= SHMEM_THREAD_FUNNELED);
    CHECK(shmem_malloc(600 << 10)); /* Over half of the heap that the test sets. */
    communicate();
    shmem_finalize();
  }
  shmem_init();
  finish();
}

static void expect_exit(pid_t child, int expected) {
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child);
  CHECK(WIFEXITED(status) && WEXITSTATUS(status) == expected);
}

static void have_children(long *block) {
  for (int status = 0; status < 2; ++status) {
    initialised = zeroed = *block = 5;
    const pid_t child = fork();
    if (child == 0) {
      CHECK(initialised == 5 && zeroed == 5 && *block == 5);
      initialised = zeroed = *block = 6;
      exit(status);
    }
    *block = 8;
    expect_exit(child, status);
    CHECK(initialised == 5 && zeroed == 5 && *block == 8);
  }

  const int status = system("exit 3");
  CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 3);
  char line[8];
  FILE *pipe = popen("echo hi", "r");
  CHECK(pipe && fgets(line, sizeof line, pipe) && is(line, "hi\n") && pclose(pipe) == 0);
}

static void children(char **arguments) {
  (void)arguments;
  have_children(&inbox);
  shmem_init();
  have_children(shmem_malloc(sizeof(long)));
  finish();
  fflush(stdout);
  have_children(&inbox);
}

static void child_becomes_the_pe(char **arguments) {
  const pid_t child = fork();
  if (child == 0) {
    plain(arguments);
    return;
  }
  expect_exit(child, 0);
  CHECK(initialised == 1 && zeroed == 0 && inbox == 0);
}

static void child_calls_the_library(char **arguments) {
  (void)arguments;
  shmem_init();
  const pid_t child = fork();
  if (child == 0) {
    shmem_long_p(&zeroed, 1, 0);
    exit(0);
  }
  expect_exit(child, 1);
  finish();
  CHECK(zeroed == 0);
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {SCENARIO(plain),
                                              SCENARIO(nest),
                                              SCENARIO(restart),
                                              SCENARIO(children),
                                              SCENARIO(child_becomes_the_pe),
                                              SCENARIO(child_calls_the_library),
                                              {0}};
  CHECK(argc > 1);
  run_scenario(scenarios, argv);
  return 0;
}
