/* Usage: irregular SCENARIO wrong|right
 * Each scenario misuses remote calls, indexed transfers, uneven exchanges, tags, triggers or files,
 * or is its corrected twin. It needs three PEs. */
#define _POSIX_C_SOURCE 200809L
#include "../support/scenario.h"

#include <pthread.h>
#include <sched.h>
#include <shmemx.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static int wrong, me, handler;
static long table[8], runs, sync_array[SHMEM_SYNC_SIZE];
static char piece[4000];

#define HANDLER(name, ...)                                                                         \
  static void name(const void *payload, size_t size, int pe, void *argument) {                     \
    (void)payload, (void)size, (void)pe, (void)argument;                                           \
    __VA_ARGS__;                                                                                   \
  }

HANDLER(count, runs++)
HANDLER(meet, wrong ? shmem_barrier_all() : shmem_quiet())
HANDLER(overrun, shmem_long_put(table + 7, table, 1 + wrong, 0)) /* @handler_overrun */
/* Each call makes two, without end if it is wrong. */
HANDLER(multiply, for (int i = 0; i < 2 && (wrong || ++runs < 20); i++)
                      shmemx_call(handler, piece, sizeof piece, (me + 1) % 3))
/* PEs 1 and 2 pass each call to and fro. */
HANDLER(forward, runs++; if (size > 1000) shmemx_call(handler, piece, size - 1000, 3 - me))

static void call_once(shmemx_handler_t function) {
  handler = shmemx_call_register(function, NULL);
  if (me == 0)
    shmemx_call(handler, NULL, 0, 2);
  shmemx_call_barrier();
}

static void collective_in_handler(void) { call_once(meet); }
static void overrun_in_handler(void) { call_once(overrun); }
static void endless_growth(void) { call_once(multiply); }

static void unknown_handler(void) {
  shmemx_call(shmemx_call_register(count, NULL) + wrong, NULL, 0, 0);
  shmemx_call_barrier();
}

static void deregistered(void) {
  handler = shmemx_call_register(count, NULL);
  if (me == 2 && wrong)
    shmemx_call_deregister(handler);
  if (me == 0)
    shmemx_call(handler, NULL, 0, 2);
  shmemx_call_barrier();
}

static void skipped_call_barrier(void) {
  if (me != 2 || !wrong)
    shmemx_call_barrier(); /* @call_barrier */
}

static long peak_kib(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

/* PE 0 has nothing to run, and would soon fill the others' memory if nothing held it back. */
static void flood(void) {
  enum { calls = 50000 };
  handler = shmemx_call_register(forward, NULL);
  const long before = peak_kib();
  for (int number = 0; me == 0 && number < calls; number++)
    shmemx_call(handler, piece, sizeof piece, 1 + number % 2);
  shmemx_call_barrier();
  CHECK(runs == (me == 0 ? 0 : 2 * calls));
  CHECK(peak_kib() - before < 48 << 10);
}

/* The frontier of a search in a random graph, whose vertices have 16 neighbours each. */
enum { vertices = 600000, degree = 16 };
static char is_seen[vertices];
static long seen;

static void visit(const void *payload, size_t size, int pe, void *unused) {
  const unsigned long vertex = *(const unsigned long *)payload;
  (void)pe, (void)unused;
  runs++;
  if (is_seen[vertex]++ != 0)
    return;
  seen++;
  for (unsigned long edge = 0; edge < degree; edge++) {
    const unsigned long next = ((vertex * degree + edge) * 0x9e3779b97f4a7c15 >> 32) % vertices;
    shmemx_call(handler, &next, size, (int)(next % 3));
  }
}

static void search(void) {
  static long sums[2];
  const unsigned long root = 0;
  handler = shmemx_call_register(visit, NULL);
  if (me == 0)
    shmemx_call(handler, &root, sizeof root, 0);
  shmemx_call_barrier();
  sums[0] = seen;
  sums[1] = runs;
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, sums, sums, 2);
  CHECK(sums[0] == vertices);
  CHECK(sums[1] == 1 + vertices * degree);
}

/* A slow handler answers each call, while a second thread makes more. */
HANDLER(
    answer, runs++; if (size > 3000) {
      for (volatile int i = 0; i < 3000; i++) {
      }
      shmemx_call(handler, piece, 3000, pe);
    })

static void *ask_often(void *unused) {
  for (int number = 0; me < 2 && number < 10000; number++)
    shmemx_call(handler, piece, sizeof piece, 1 - me);
  return unused;
}

static void flood_in_threads(void) {
  pthread_t second;
  handler = shmemx_call_register(answer, NULL);
  pthread_create(&second, NULL, ask_often, NULL);
  ask_often(NULL);
  pthread_join(second, NULL);
  shmemx_call_barrier();
  CHECK(runs == (me < 2 ? 40000 : 0));
}

/* The last call is held for want of credit when its caller leaves the library. */
HANDLER(mark, if (size == 0) shmem_long_atomic_set(table, 1, pe), runs = 1)

static void held_without_credit(void) {
  handler = shmemx_call_register(mark, NULL);
  for (int number = 0; me == 0 && number < 328; number++) { /* They take all of its credit. */
    shmemx_call(handler, piece, sizeof piece, 1);
    nanosleep(&(struct timespec){0, 2000000}, NULL);
  }
  if (me == 0)
    shmemx_call(handler, NULL, 0, 1);
  while (me == 0 && *(volatile long *)table == 0)
    sched_yield();
  while (me == 1 && runs == 0)
    shmemx_call_poll();
  shmemx_call_barrier();
}

static void bad_index(void) {
  const size_t indices[] = {0, 7 + wrong};
  long values[2];
  shmemx_long_gather(values, table, indices, (const int[]){1, 2}, 2); /* @bad_index */
}

static void negative_index(void) {
  shmemx_scatter_add(table, (const long[]){1, 2}, (const size_t[]){0, -wrong}, (const int[]){0, 0},
                     2);
}

static void bad_owner(void) {
  shmemx_long_scatter(table, table, (const size_t[]){0}, (const int[]){2 + wrong}, me == 0);
}

/* Every PE sends 16 bytes to each. */
static size_t offsets[3] = {0, 16, 32}, sizes[3] = {16, 16, 16}, received[3];
static long target[6];

static void small_target(void) {
  shmemx_alltoallv_packed(target, sizeof target - wrong, received, table, offsets, sizes, 0, 0, 3,
                          sync_array);
}

static void target_overrun(void) {
  size_t places[] = {0, 16, 32 + wrong};
  shmemx_alltoallv(target, places, received, table, offsets, sizes, 0, 0, 3,
                   sync_array); /* @target_overrun */
}

static void limited(void) {
  for (int i = 0; i < 6; i++)
    table[i] = -1;
  received[0] = received[2] = 100;
  received[1] = wrong ? 8 : 16;
  shmemx_alltoallv(target, offsets, received, table, offsets, sizes, 0, 0, 3, sync_array);
  printf("%zu %zu %zu: %ld %ld %ld", received[0], received[1], received[2], target[2], target[3],
         target[4]);
  memset(target, 0, sizeof target);
  shmemx_alltoallv_packed(target, wrong ? 24 : 48, received, table, offsets, sizes, 0, 0, 3,
                          sync_array);
  printf("; %zu: %ld %ld\n", received[0], target[2], target[3]);
}

static void negative_tag(void) { shmemx_team_probe(SHMEM_TEAM_WORLD, 0, -wrong, NULL); }

static void repeated_pe(void) {
  shmem_team_t team;
  shmemx_team_create((const int[]){2, 0, 1 + wrong}, 3, NULL, 0, &team);
}

static void private_trigger(void) {
  static uint64_t shared;
  uint64_t own = 0;
  shmemx_request_t request = shmemx_long_put_when(table, &runs, 1, 0, wrong ? &own : &shared, 1);
  shmemx_request_cancel(&request);
}

static void never_fires(void) {
  static uint64_t trigger = 1;
  shmemx_request_t request =
      shmemx_long_atomic_when(table, 1, SHMEMX_OP_SUM, 0, &trigger, 1 + wrong);
  shmemx_request_wait(&request, NULL); /* @never_fires */
}

/* Finalize must neither wait for these nor leave them to a later init. */
static void left_over(void) {
  static uint64_t trigger;
  handler = shmemx_call_register(count, NULL);
  shmemx_request_send(piece, sizeof piece, (me + 1) % 3);
  shmemx_team_send(SHMEM_TEAM_WORLD, piece, 8, (me + 1) % 3, 4);
  shmemx_long_put_when(table, &runs, 1, 0, &trigger, 1);
  shmem_finalize();
  shmem_init();
  CHECK(!shmemx_probe(SHMEMX_ANY_PE, NULL) &&
        !shmemx_team_probe(SHMEM_TEAM_WORLD, SHMEMX_ANY_PE, 4, NULL));
  const int stale = handler;
  call_once(count);
  CHECK(runs == (me == 2) && handler != stale);
  shmemx_call_deregister(stale);
}

static shmemx_file_t opened(int mode) {
  shmemx_file_t file;
  CHECK(shmemx_file_open(SHMEM_TEAM_WORLD, "/dev/null", mode, NULL, 0, &file) == 0);
  return file;
}

static void read_only(void) {
  shmemx_file_t file = opened(wrong ? SHMEMX_FILE_READ : SHMEMX_FILE_UPDATE);
  shmemx_file_write(file, 0, "x", 1);
  shmemx_file_close(&file);
}

static void closed_file(void) {
  shmemx_file_t file = opened(SHMEMX_FILE_READ), copy = file;
  if (wrong)
    shmemx_file_close(&file);
  shmemx_file_read(copy, 0, piece, 1);
}

static void negative_offset(void) { shmemx_file_write(opened(SHMEMX_FILE_UPDATE), -wrong, "x", 1); }
static void overlapping_blocks(void) {
  shmemx_file_write_strided(opened(SHMEMX_FILE_UPDATE), 0, piece, 4, 2, 4 - wrong, 4);
}

/* For the profile. The handler's put and its sleep are no part of the barrier. */
HANDLER(slow_put, shmem_long_p(table, 1, pe); sleep(1))

static void known(void) {
  call_once(slow_put);
  long values[2];
  shmemx_long_gather(values, table, (const size_t[]){0, 1}, (const int[]){1, 2}, 2);
  shmemx_alltoallv(target, offsets, received, table, offsets, sizes, 0, 0, 3, sync_array);
  shmemx_file_t file = opened(SHMEMX_FILE_UPDATE);
  shmemx_file_write(file, 0, piece, 100);
  shmemx_file_close(&file);
}

static void chatty(void) {
  static long lock;
  for (int round = 0; round < 1000; round++) {
    shmem_long_g(table, (me + 1) % 3);
    shmem_long_atomic_compare_swap(table, 0, 0, (me + 1) % 3);
  }
  for (int round = 0; round < 400; round++) {
    shmem_set_lock(&lock);
    nanosleep(&(struct timespec){0, 300000}, NULL);
    shmem_clear_lock(&lock);
  }
}

int main(int argc, char **argv) {
  static const struct plain_scenario scenarios[] = {SCENARIO(collective_in_handler),
                                                    SCENARIO(overrun_in_handler),
                                                    SCENARIO(endless_growth),
                                                    SCENARIO(unknown_handler),
                                                    SCENARIO(deregistered),
                                                    SCENARIO(skipped_call_barrier),
                                                    SCENARIO(flood),
                                                    SCENARIO(search),
                                                    SCENARIO(flood_in_threads),
                                                    SCENARIO(held_without_credit),
                                                    SCENARIO(bad_index),
                                                    SCENARIO(negative_index),
                                                    SCENARIO(bad_owner),
                                                    SCENARIO(small_target),
                                                    SCENARIO(target_overrun),
                                                    SCENARIO(limited),
                                                    SCENARIO(negative_tag),
                                                    SCENARIO(repeated_pe),
                                                    SCENARIO(private_trigger),
                                                    SCENARIO(never_fires),
                                                    SCENARIO(left_over),
                                                    SCENARIO(read_only),
                                                    SCENARIO(closed_file),
                                                    SCENARIO(negative_offset),
                                                    SCENARIO(overlapping_blocks),
                                                    SCENARIO(known),
                                                    SCENARIO(chatty),
                                                    {0}};
  CHECK(argc == 3);
  wrong = is(argv[2], "wrong");
  shmem_init();
  me = shmem_my_pe();
  run_plain_scenario(scenarios, argv[1]);
  shmem_finalize();
  return 0;
}
