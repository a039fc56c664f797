/* Usage: ending SCENARIO [ARGUMENT]...
 * The ways in which a job ends. The last PE is the one that acts. Output is never flushed here. */
#define _DEFAULT_SOURCE
#include "../support/scenario.h"

#include <fcntl.h>
#include <poll.h>
#include <shmem.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { words = 1 << 18 };
static long inbox[2][words], outbox[words], never_set;
static int me, last;

static void say(const char *text) { printf("PE %d %s\n", me, text); }

/* Lets the test tell how long the end of the job took. */
static void note_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  fprintf(stderr, "acting at %lld.%09ld\n", (long long)now.tv_sec, now.tv_nsec);
}

static void stay(const char *how) {
  if (is(how, "barrier"))
    shmem_barrier_all();
  else if (is(how, "malloc"))
    shmem_malloc(8);
  else if (is(how, "finalize"))
    shmem_finalize();
  else if (is(how, "wait"))
    shmem_long_wait_until(&never_set, SHMEM_CMP_NE, 0);
  else if (is(how, "sleep"))
    sleep(60);
  else if (is(how, "compute"))
    while (!*(volatile long *)&never_set) {
    }
  else if (is(how, "get"))
    while (!shmem_long_g(&never_set, last)) {
    }
  else
    reject(how);
  say("went on");
}

static void return_with_puts_outstanding(char **arguments) {
  (void)arguments;
  if (me == last) {
    shmem_ctx_t ctx;
    CHECK(shmem_ctx_create(0, &ctx) == 0);
    for (long i = 0; i < words; ++i)
      outbox[i] = i + 1;
    shmem_long_put_nbi(inbox[0], outbox, words, 0);
    shmem_ctx_long_put_nbi(ctx, inbox[1], outbox, words, 0);
  } else if (me == 0) {
    for (long i = 0; i < 2L * words; ++i)
      shmem_long_wait_until(&inbox[i / words][i % words], SHMEM_CMP_EQ, i % words + 1);
    say("has the data");
  }
}

static void read_from_a_pe_that_returned(char **arguments) {
  (void)arguments;
  outbox[0] = 40 + me;
  shmem_barrier_all();
  if (me == 0) {
    usleep(200000);
    printf("%ld\n", shmem_long_g(outbox, last));
  }
}

/* Arguments: how the last PE ends, with what number, and what the others are doing. */
static void end(char **arguments) {
  const int number = atoi(arguments[1]);
  say("was here");
  shmem_barrier_all();
  if (me != last && !is(arguments[2], "same")) {
    stay(arguments[2]);
    return;
  }
  usleep(50000);
  note_time();
  if (is(arguments[0], "exit"))
    exit(number);
  if (is(arguments[0], "_exit"))
    _exit(number);
  if (is(arguments[0], "raise"))
    raise(number);
  if (is(arguments[0], "global_exit"))
    shmem_global_exit(number);
  reject(arguments[0]);
}

static void finalize_in_handler(void) {
  if (me == last)
    say("ran its handler");
  shmem_finalize();
}

static void barrier_in_handler(void) {
  if (me == last)
    say("ran its handler");
  shmem_barrier_all();
}

static void global_exit_in_handler(void) {
  say("ran its handler");
  shmem_global_exit(1);
}

static void end_with_handler(char **arguments) {
  if (is(arguments[0], "global_exit"))
    atexit(global_exit_in_handler);
  else
    atexit(is(arguments[0], "finalize") ? finalize_in_handler : barrier_in_handler);
  end(arguments + 1);
}

static void fail_after_finalize(char **arguments) {
  (void)arguments;
  shmem_finalize();
  if (me == last)
    exit(5);
  usleep(1200000);
  say("finished");
}

static void linger(int signal) {
  (void)signal;
  close(creat("lingering", 0600));
  poll(NULL, 0, 300);
  close(creat("done", 0600));
}

/* Argument: an empty folder. The last PE is held up when it has already joined the first barrier of
 * shmem_finalize. Until it goes on, it may need the other PEs. */
static void linger_in_finalize(char **arguments) {
  CHECK(chdir(arguments[0]) == 0);
  if (me == last) {
    signal(SIGALRM, linger);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100000}, NULL) == 0);
  }
  while (me != last && access("lingering", F_OK) != 0)
    usleep(1000);
  shmem_finalize();
  say(access("done", F_OK) == 0 ? "left in time" : "left early");
}

static void wait_to_be_killed(char **arguments) {
  (void)arguments;
  shmem_malloc(1 << 20);
  dprintf(STDOUT_FILENO, "%d\n", getpid());
  stay("wait");
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {SCENARIO(return_with_puts_outstanding),
                                              SCENARIO(read_from_a_pe_that_returned),
                                              SCENARIO(end),
                                              SCENARIO(end_with_handler),
                                              SCENARIO(fail_after_finalize),
                                              SCENARIO(linger_in_finalize),
                                              SCENARIO(wait_to_be_killed),
                                              {0}};
  static char buffer[BUFSIZ];
  CHECK(argc > 1);
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  shmem_init();
  me = shmem_my_pe();
  last = shmem_n_pes() - 1;
  run_scenario(scenarios, argv);
  return 0;
}
