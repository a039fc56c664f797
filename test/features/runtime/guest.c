/* Usage: guest SCENARIO [ARGUMENT]...
 * A program that does as it likes with its own descriptors, signals, children and environment. */
#define _GNU_SOURCE
#include "../support/old_glibc.h"
#include "../support/scenario.h"

#include <fcntl.h>
#include <pthread.h>
#include <shmemx.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.*): glibc has no memset_s and its kin. */

enum { MiB = 1 << 20, file_count = 40 };
static long word, early = 5;
static char table[64 * MiB];
static int me, other;
static const char *self;

static void start(void) {
  shmem_init();
  me = shmem_my_pe();
  other = (me + 1) % shmem_n_pes();
}

static void finish(void) {
  shmem_finalize();
  printf("PE %d is done\n", me);
}

static void exchange(long *variable) {
  shmem_barrier_all();
  shmem_long_p(variable, 10 + other, other);
  shmem_barrier_all();
  CHECK(*variable == 10 + me);
}

static int status_of(pid_t child) {
  int status = 0;
  CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
  return WEXITSTATUS(status);
}

static void *idle(void *unused) {
  pause();
  return unused;
}

/* Takes the lowest numbers, and leaves files that the test inspects. The first has 8 MiB. */
static void close_all_and_write_files(const char *folder) {
  static char text[MiB];
  memset(text, 'u', sizeof text);
  closefrom(3);
  for (int i = 0; i < file_count; ++i) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%d-%d", folder, getpid(), i);
    const int file = open(path, O_RDWR | O_CREAT, 0600);
    for (int left = i == 0 ? 8 : 0; left > 0; --left)
      CHECK(write(file, text, sizeof text) == sizeof text);
  }
}

static void fork_and_check_globals(void) {
  const pid_t child = fork();
  if (child == 0) {
    const int was_right = early == 6 && table[MiB] == 't';
    early = 0;
    _exit(!was_right);
  }
  CHECK(status_of(child) == 0 && early == 6);
}

static void use_everything(void) {
  char *block = shmem_malloc(64L * MiB);
  memset(block, 1, 64L * MiB);
  exchange((long *)block);
  exchange(&word);
  CHECK(shmem_long_g(&early, other) == 6 && shmem_char_g(&table[MiB], other) == 't');
  fork_and_check_globals();
  shmem_free(block);
}

/* Arguments: when, and the folder for the files. */
static void close_descriptors(char **arguments) {
  const char *when = arguments[0];
  early = 6;
  table[MiB] = 't';
  if (is(when, "among_threads")) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, idle, NULL) == 0);
  }
  if (is(when, "before") || is(when, "among_threads")) {
    close_all_and_write_files(arguments[1]);
    fork_and_check_globals();
  }
  start();
  if (is(when, "before") && !getenv("SHMEM_VIRTUAL_HOSTS"))
    CHECK(shmem_ptr(&word, other));
  if (is(when, "during"))
    close_all_and_write_files(arguments[1]);
  use_everything();
  finish();
  if (is(when, "after") || is(when, "between")) {
    close_all_and_write_files(arguments[1]);
    fork_and_check_globals();
    usleep(300000);
  }
  if (is(when, "between"))
    shmem_init();
}

static void replace_descriptor_3(char **arguments) {
  (void)arguments;
  early = 6;
  table[MiB] = 't';
  start();
  CHECK(dup2(STDOUT_FILENO, 3) == 3);
  use_everything();
  finish();
}

static void *print_late(void *main_thread) {
  CHECK(pthread_join(*(pthread_t *)main_thread, NULL) == 0);
  usleep(100000);
  printf("PE %d has a last thread\n", me);
  return NULL;
}

static void leave_by_pthread_exit(char **arguments) {
  static pthread_t main_thread, last;
  start();
  exchange(&word);
  if (is(arguments[0], "finalized"))
    shmem_finalize();
  main_thread = pthread_self();
  CHECK(pthread_create(&last, NULL, print_late, &main_thread) == 0);
  pthread_exit(NULL);
}

static void on_tick(int signal) { (void)signal; }

static void start_ticking(void) {
  struct sigaction action = {.sa_handler = on_tick};
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM};
  const struct itimerspec often = {{0, 25000}, {0, 25000}};
  timer_t timer;
  CHECK(sigaction(SIGALRM, &action, NULL) == 0);
  CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  CHECK(timer_settime(timer, 0, &often, NULL) == 0);
}

static void ticking(char **arguments) {
  start();
  if (me == 0)
    start_ticking();
  else
    usleep(300000);
  shmem_barrier_all();
  if (me == 0 && arguments[0])
    shmem_long_p(&word, 1, 99);
  finish();
}

static void report_job(char **arguments) {
  (void)arguments;
  start();
  exchange(&word);
  printf("a child is PE %d of %d\n", me, shmem_n_pes());
  shmem_global_exit(3);
}

static void run_another_program(char **arguments) {
  (void)arguments;
  char command[4096];
  snprintf(command, sizeof command, "%s report_job", self);
  start();
  if (me == 0)
    CHECK(WEXITSTATUS(system(command)) == 3); /* NOLINT(cert-env33-c) */
  exchange(&word);
  finish();
}

static void clear_environment(char **arguments) {
  clearenv();
  if (arguments[0])
    setenv("PATH", "/bin", 1);
  start();
  CHECK(!getenv("PMIX_RANK") && !getenv("PATH") == !arguments[0]);
  exchange(&word);
  printf("%d of %d PEs share memory\n", shmem_team_n_pes(SHMEM_TEAM_SHARED), shmem_n_pes());
  shmem_finalize();
}

static void keep_environment(char **arguments) {
  (void)arguments;
  shmem_ctx_t ctx;
  start();
  CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx) == 0);
  shmem_ctx_long_p(ctx, &word, 1, other);
  shmem_ctx_destroy(ctx);
  for (char **entry = environ; *entry; ++entry)
    if (strncmp(*entry, "FI_", 3) == 0 || strstr(*entry, "PSM3") || strstr(*entry, "IPATH"))
      puts(*entry);
  finish();
}

static long private_mib(void) {
  long kib = 0;
  char line[256];
  FILE *file = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, file))
    sscanf(line, "RssAnon: %ld", &kib);
  fclose(file);
  return kib / 1024;
}

/* Arguments: what the child does. The heap has two touched ranges, with a hole between. */
static void fork_with_much_memory(char **arguments) {
  const char *how = arguments[0];
  const long size = 96L * MiB, third = size / 3;
  int go[2];
  start();
  char *block = shmem_malloc(size);
  memset(block, 'a', third);
  memset(block + 2 * third, 'a', third);
  memset(table, 'a', sizeof table);
  CHECK(pipe(go) == 0);
  shmem_barrier_all();

  const pid_t child = fork();
  if (child == 0) {
    char byte = 0;
    if (is(how, "exec")) {
      if (private_mib() > 64)
        _exit(2);
      execlp("true", "true", (char *)NULL);
    }
    block[1] = table[1] = 'c';
    if (is(how, "stop"))
      raise(SIGSTOP);
    if (is(how, "daemon") && fork() != 0)
      _exit(0);
    dup2(go[0], STDIN_FILENO);
    closefrom(3);
    CHECK(read(STDIN_FILENO, &byte, 1) == 1);
    CHECK(block[1] == 'c' && table[1] == 'c');
    for (long i = 0; i < size; i += 4096)
      CHECK(block[i] == (i / third == 1 ? 0 : 'a') && table[i % sizeof table] == 'a');
    dprintf(STDOUT_FILENO, "PE %d has a child that sees the past\n", me);
    _exit(0);
  }
  CHECK(block[1] == 'a' && table[1] == 'a');
  memset(block, 'b', size);
  memset(table, 'b', sizeof table);
  kill(child, SIGCONT);
  CHECK(write(go[1], "", 1) == 1 && status_of(child) == 0);
  if (is(how, "daemon"))
    usleep(500000);
  finish();
}

static void leave_mail_unread(char **arguments) {
  (void)arguments;
  for (long round = 0; round < 3; ++round) {
    uint64_t id = 0;
    long message = -1;
    start();
    CHECK(!shmemx_probe(SHMEMX_ANY_PE, NULL) && !shmemx_notify_test(NULL, NULL));
    shmem_barrier_all();
    for (int i = 0; i < 300; ++i) {
      shmemx_send(&round, sizeof round, other);
      shmemx_send(&round, sizeof round, me);
      shmemx_long_put_notify(&word, &round, 1, round, other);
    }
    shmemx_recv(&message, sizeof message, SHMEMX_ANY_PE, NULL);
    shmemx_notify_wait(&id, NULL);
    CHECK(message == round && (long)id == round);
    shmem_finalize();
  }
  printf("PE %d is done\n", me);
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {SCENARIO(close_descriptors),
                                              SCENARIO(replace_descriptor_3),
                                              SCENARIO(leave_by_pthread_exit),
                                              SCENARIO(ticking),
                                              SCENARIO(report_job),
                                              SCENARIO(run_another_program),
                                              SCENARIO(clear_environment),
                                              SCENARIO(keep_environment),
                                              SCENARIO(fork_with_much_memory),
                                              SCENARIO(leave_mail_unread),
                                              {0}};
  CHECK(argc > 1);
  self = argv[0];
  run_scenario(scenarios, argv);
  return 0;
}

/* NOLINTEND(clang-analyzer-security.insecureAPI.*) */
