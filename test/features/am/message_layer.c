/* Floods, stopped PEs and large numbers of things, for what the message layer promises. */
#define _GNU_SOURCE
#include "../support/old_glibc.h"
#include "../support/scenario.h"
#include "sockets.h"

#include <shmemx.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KiB = 1024, MiB = 1024 * KiB };

static int me, n_pes;
static long process, word;

static int file_begins(const char *folder, const char *file, const char *format, const char *with) {
  char path[320], text[64] = "";
  snprintf(path, sizeof path, "%s/%s", folder, file);
  FILE *stream = fopen(path, "r");
  CHECK(stream && fscanf(stream, format, text) == 1);
  fclose(stream);
  return strncmp(text, with, strlen(with)) == 0;
}

static int is_wefts_thread(const char *path) { return file_begins(path, "comm", "%63s", "weft-"); }

static pid_t stop(int pe) {
  const pid_t target = (pid_t)shmem_long_g(&process, pe);
  char folder[64];
  snprintf(folder, sizeof folder, "/proc/%d", target);
  kill(target, SIGSTOP);
  while (!file_begins(folder, "stat", "%*d %*s %63s", "T"))
    usleep(1000);
  return target;
}

/* PE 0 floods PE 1 and then syncs with it, while the others keep PE 1 busy with their polls. */
static void flood_beside_pollers(char **arguments) {
  const int is_of_notices = is(arguments[0], "notices");
  const uint64_t count = atol(arguments[1]);
  shmem_team_t pair;
  shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, NULL, 0, &pair);
  while (me > 1 && shmem_long_atomic_fetch(&word, 1) == 0) {
  }
  for (uint64_t id = 0; me == 0 && id < count; id++)
    is_of_notices ? shmemx_putmem_notify(NULL, NULL, 0, id, 1) : shmemx_send(&id, sizeof id, 1);
  if (me <= 1)
    shmem_team_sync(pair);
  for (uint64_t id = 0, got = 0; me == 1 && id < count; id++) {
    is_of_notices ? shmemx_notify_wait(&got, NULL) : shmemx_recv(&got, sizeof got, 0, NULL);
    CHECK(got == id);
  }
  shmem_long_atomic_set(&word, me == 1, me);
}

static void messages_across_barriers(char **arguments) {
  for (long round = 0; round < atol(arguments[0]); round++) {
    const long count = atol(arguments[1]);
    for (long value = 0; value < count; value++)
      shmemx_send(&value, sizeof value, 1 - me);
    shmem_barrier_all();
    for (long value = 0, got = -1; value < count; value++) {
      shmemx_recv(&got, sizeof got, 1 - me, NULL);
      CHECK(got == value);
    }
  }
}

/* The receives for PE 2 are the older, and so stand in the way of PE 1's messages. */
static void posted_receives(char **arguments) {
  const long each = atol(arguments[0]);
  long *got = calloc(2 * each, sizeof *got);
  shmemx_request_t *requests = calloc(2 * each, sizeof(shmemx_request_t));
  for (long i = 0; me == 0 && i < 2 * each; i++)
    requests[i] = shmemx_request_recv(&got[i], sizeof *got, i < each ? 2 : 1);
  for (int sender = 1; sender <= 2; sender++) {
    shmem_barrier_all();
    for (long value = 0; me == sender && value < each; value++)
      shmemx_send(&value, sizeof value, 0);
  }
  shmemx_request_wait_all(requests, 2 * each, NULL);
  for (long i = 0; me == 0 && i < 2 * each; i++)
    CHECK(got[i] == i % each);
  free(requests);
  free(got);
}

/* PE 1 waits for a message that PE 2 sends only when PE 0 has finished its flood. */
static void starved(char **arguments) {
  static char message[2 * KiB];
  const long count = atol(arguments[0]) * MiB / (long)sizeof message;
  for (long i = 0; me == 0 && i < count; i++)
    shmemx_send(message, sizeof message, 1); /* @starving */
  if (me == 0)
    shmemx_send(NULL, 0, 2);
  else
    shmemx_recv(NULL, 0, me == 1 ? 2 : 0, NULL); /* @starved */
  if (me == 2)
    shmemx_send(NULL, 0, 1);
  for (long i = 0; me == 1 && i < count; i++)
    shmemx_recv(message, sizeof message, 0, NULL);
}

static void stopped_pe(char **arguments) {
  static long blocks[3][8 * KiB], source[8 * KiB];
  static uint64_t signal;
  const int stopped = atoi(arguments[0]), running = atoi(arguments[1]);
  source[8 * KiB - 1] = 7;
  shmem_barrier_all();
  if (me == 0) {
    const pid_t target = stop(stopped);
    for (long round = 1; round <= 10; round++) {
      shmem_long_put(blocks[0], source, 1500, stopped);
      shmem_fence();
      shmem_long_p(&word, round, stopped);
      shmem_long_put_signal_nbi(blocks[1], source, 8 * KiB, &signal, 1, SHMEM_SIGNAL_ADD, stopped);
    }
    shmem_long_put_nbi(blocks[2], source, 8 * KiB, running);
    shmem_long_atomic_inc(&word, running);
    shmem_pe_quiet(&running, 1);
    CHECK(shmem_long_g(&word, running) == 1 && shmem_long_g(&blocks[2][8 * KiB - 1], running) == 7);
    kill(target, SIGCONT);
  }
  if (me == stopped) {
    shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 10);
    CHECK(blocks[1][8 * KiB - 1] == 7);
  }
  shmem_barrier_all();
  CHECK(me != stopped || word == 10);
}

static void use_context(shmem_ctx_t context) {
  static long block[4 * KiB];
  for (int pe = 0; pe < n_pes; pe++) {
    shmem_ctx_long_atomic_inc(context, &word, pe);
    shmem_ctx_long_put(context, block + 2 * KiB, block, 2 * KiB, pe);
  }
  shmem_ctx_quiet(context);
  shmem_barrier_all();
}

static void private_contexts(char **arguments) {
  (void)arguments;
  use_context(SHMEM_CTX_DEFAULT);
  const int sockets_before = sockets();
  const size_t memory_before = mallinfo2().uordblks + mallinfo2().hblkhd;
  shmem_ctx_t contexts[16];
  for (int i = 0; i < 16; i++) {
    CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE, &contexts[i]) == 0);
    use_context(contexts[i]);
  }
  CHECK(word == 17L * n_pes && sockets() <= sockets_before);
  for (int i = 0; i < 16; i++)
    shmem_ctx_destroy(contexts[i]);
  CHECK(mallinfo2().uordblks + mallinfo2().hblkhd < memory_before + 2UL * MiB);
}

/* Each PE has a receive posted while the heap grows, and is sent a part of the new block at once.
 */
static void receive_from_new_memory(char **arguments) {
  (void)arguments;
  static char got[100 * KiB];
  for (int round = 1; round <= 4; round++) {
    shmemx_request_t request = shmemx_request_recv(got, sizeof got, (me + n_pes - 1) % n_pes);
    char *block = shmem_malloc(65UL * MiB);
    CHECK(block);
    char *end = memset(block + 65UL * MiB - sizeof got, round, sizeof got);
    shmemx_send(end, sizeof got, (me + 1) % n_pes);
    shmemx_request_wait(&request, NULL);
    CHECK(got[0] == round && got[sizeof got - 1] == round);
  }
}

static void many_requests(char **arguments) {
  (void)arguments;
  enum { teams = 256 };
  static long sums[teams], received[teams][KiB];
  shmemx_request_t requests[2 * teams];
  shmem_team_t team[teams];
  shmem_ctx_t context;
  char *large = memset(shmem_malloc(16UL * MiB), 1, 16UL * MiB); /* For the huge pages. */
  word = me;
  for (int i = 0; i < teams; i++) {
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n_pes, NULL, 0, &team[i]);
    CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context) == 0);
    requests[teams + i] = shmemx_request_recv(received[i], sizeof received[i], SHMEMX_ANY_PE);
  }
  for (int step = 0; step < teams; step++) {
    const int i = me % 2 ? step : teams - 1 - step;
    requests[i] = shmemx_long_request_sum_reduce(team[i], &sums[i], &word, 1);
    shmemx_send(large, sizeof received[i], (me + 1) % n_pes);
  }
  shmemx_request_wait_all(requests, 2UL * teams, NULL);
  for (int i = 0; i < teams; i++)
    CHECK(sums[i] == n_pes * (n_pes - 1) / 2 && received[i][KiB - 1] == 0x0101010101010101);
  printf("%d\n", count_in("/proc/self/task", is_wefts_thread));
}

/* Prints how many sockets the job's scattered adds have cost this PE. */
static void scatter(char **arguments) {
  (void)arguments;
  static long table[KiB];
  const int before = sockets();
  shmem_sync_all();
  for (int round = 1; round <= 3; round++) {
    for (int i = 0; i < KiB; i++)
      for (int step = 0; step < n_pes; step++)
        shmem_long_atomic_inc(&table[i], (me + step + 5 * round) % n_pes);
    shmem_barrier_all();
  }
  for (int i = 0; i < KiB; i++)
    CHECK(table[i] == 3L * n_pes);
  printf("%d\n", sockets() - before);
}

static long own_file_kib;

/* Of the files that hold PEs' memory, only its own stays open once a PE has mapped the others. */
static int measure_if_own_file(const char *path) {
  char target[64] = "";
  struct stat status;
  if (readlink(path, target, sizeof target - 1) < 0 || !strstr(target, "memfd:") ||
      stat(path, &status) != 0)
    return 0;
  own_file_kib = status.st_blocks / 2;
  return 1;
}

/* Prints the KiB of this PE's shared memory, after large messages from every neighbour. */
static void all_talk(char **arguments) {
  (void)arguments;
  char message[2 * KiB] = "";
  for (int round = 0; round < 40; round++) {
    for (int pe = 0; pe < n_pes; pe++)
      shmemx_send(message, sizeof message, pe);
    for (int count = 0; count < n_pes; count++)
      shmemx_recv(message, sizeof message, SHMEMX_ANY_PE, NULL);
  }
  CHECK(count_in("/proc/self/fd", measure_if_own_file) == 1);
  printf("%ld\n", own_file_kib);
}

static int sockets_before_exit;

static void print_new_sockets(void) { printf("%d\n", sockets() - sockets_before_exit); }

/* The PEs from the given one up all end the job. Every PE has a line that is not yet flushed. */
static void leave(char **arguments) {
  static char buffer[KiB];
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  printf("PE %d was here\n", me);
  shmem_barrier_all();
  sockets_before_exit = sockets();
  if (atoi(arguments[0]) == n_pes - 1)
    atexit(print_new_sockets);
  if (me == 0 && arguments[1]) /* As a thread does that is blocked in a read. */
    flockfile(stdout);
  usleep(arguments[1] ? 100000 : 0);
  while (me < atoi(arguments[0]))
    pause();
  shmem_global_exit(5);
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {SCENARIO(flood_beside_pollers),
                                              SCENARIO(messages_across_barriers),
                                              SCENARIO(posted_receives),
                                              SCENARIO(starved),
                                              SCENARIO(stopped_pe),
                                              SCENARIO(private_contexts),
                                              SCENARIO(receive_from_new_memory),
                                              SCENARIO(many_requests),
                                              SCENARIO(scatter),
                                              SCENARIO(all_talk),
                                              SCENARIO(leave),
                                              {0}};
  CHECK(argc > 1);
  process = getpid();
  shmem_init();
  me = shmem_my_pe();
  n_pes = shmem_n_pes();
  run_scenario(scenarios, argv);
  shmem_finalize();
}
