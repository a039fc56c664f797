/* Usage: soak SCENARIO NUMBER
 * Long or large runs, each of which checks its own result. */
#define _DEFAULT_SOURCE

#include "../support/old_glibc.h"
#include "../support/scenario.h"

#include <shmemx.h>

#include <dirent.h>
#include <sys/resource.h>
#include <unistd.h>

static int me, pes, next;

/* Every PE adds so many to one word of PE 0's. A few fetch, and must see their own earlier ones. */
static void count(char **arguments) {
  static long counter;
  const long each = atol(arguments[0]);
  for (long done = 0; done < each; ++done)
    if (done % 4096 != 0) {
      shmem_long_atomic_inc(&counter, 0);
    } else {
      shmem_fence();
      CHECK(shmem_long_atomic_fetch_inc(&counter, 0) >= done);
    }
  shmem_barrier_all();
  if (me == 0)
    printf("%ld\n", counter);
}

/* A little of everything, so many times. A kill may land in any of it. */
static void mix(char **arguments) {
  static long lock, guarded, sum;
  const long rounds = atol(arguments[0]);
  for (long round = 0; round < rounds; ++round) {
    enum { words = 10000 };
    long *block = shmem_calloc(2 * words, sizeof *block);
    CHECK(block);
    block[words - 1] = round + me;
    shmem_long_put(block + words, block, words, next);
    shmem_set_lock(&lock);
    shmem_long_p(&guarded, shmem_long_g(&guarded, 0) + 1, 0);
    shmem_clear_lock(&lock);
    shmem_barrier_all();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &sum, &block[2 * words - 1], 1);
    CHECK(sum == round * pes + pes * (pes - 1) / 2);
    shmem_free(block);
  }
  if (me == 0)
    printf("%ld\n", guarded);
}

static long pages(int field) {
  long counts[2] = {0, 0};
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(file && fscanf(file, "%ld %ld", &counts[0], &counts[1]) == 2);
  fclose(file);
  return counts[field];
}

static int open_files(void) {
  int files = 0;
  DIR *folder = opendir("/proc/self/fd");
  while (readdir(folder))
    ++files;
  closedir(folder);
  return files;
}

static void one_cycle(long cycle) {
  shmem_team_t team;
  shmem_ctx_t context;
  CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, pes - 1, -1, pes, NULL, 0, &team) == 0);
  CHECK(shmem_team_create_ctx(team, cycle % 2 ? SHMEM_CTX_PRIVATE : 0, &context) == 0);
  long *blocks[] = {shmem_malloc(8 << cycle % 14), shmemx_team_malloc(team, 8 << cycle % 13)};
  for (int i = 0; i < 2; ++i)
    shmem_ctx_long_p(context, blocks[i], cycle, pes - 1 - next);
  shmem_ctx_destroy(context);
  shmemx_request_t barrier = shmemx_request_barrier(team);
  shmemx_request_wait(&barrier, NULL);
  CHECK(*blocks[0] == cycle && *blocks[1] == cycle);
  shmemx_team_free(team, blocks[1]);
  shmem_free(blocks[0]);
  shmem_team_destroy(team);
}

static long allocated(void) { return (long)(mallinfo2().uordblks + mallinfo2().hblkhd); }

/* Prints what the last four fifths of so many cycles have added: KiB resident, KiB from malloc, and
 * open files. */
static void cycles(char **arguments) {
  const long total = atol(arguments[0]);
  long cycle = 0;
  while (cycle < total / 5)
    one_cycle(cycle++);
  const long resident = pages(1), used = allocated(), files = open_files();
  while (cycle < total)
    one_cycle(cycle++);
  printf("%ld %ld %ld\n", (pages(1) - resident) * getpagesize() / 1024, (allocated() - used) / 1024,
         open_files() - files);
}

static void expect_counting(const long *block, size_t words) {
  for (size_t i = 0; i < words; ++i)
    CHECK(block[i] == (long)i);
}

/* So many bytes go back and forth between two PEs, each time in one call. */
static void large(char **arguments) {
  const size_t words = atol(arguments[0]) / sizeof(long), bytes = words * sizeof(long);
  long *block = shmem_malloc(bytes);
  CHECK(block && pes == 2);
  for (size_t i = 0; me == 0 && i < words; ++i)
    block[i] = (long)i;

  enum { put, get, broadcast, message, ways };
  for (int way = put; way < ways; ++way) {
    const int from = way % 2;
    if (me != from)
      memset(block, 0xff, bytes);
    shmem_barrier_all();
    if (way == put && me == from)
      shmem_putmem(block, block, bytes, next);
    if (way == get && me != from)
      shmem_getmem(block, block, bytes, from);
    if (way == broadcast)
      shmem_broadcastmem(SHMEM_TEAM_WORLD, block, block, bytes, from);
    if (way == message)
      me == from ? shmemx_send(block, bytes, next) : shmemx_recv(block, bytes, from, NULL);
    shmem_barrier_all();
    expect_counting(block, words);
  }
}

/* Leaves the last PE so many more MiB of address space. */
static void tighten(const char *mebibytes) {
  const rlim_t bytes = pages(0) * getpagesize() + (atol(mebibytes) << 20);
  shmem_barrier_all();
  CHECK(me != pes - 1 || setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}) == 0);
}

/* Makes contexts until one is refused. The library must work on. */
static void all_contexts(char **arguments) {
  static long word;
  void *volatile spare = malloc(4 << 20);
  shmem_long_p(&word, 0, next);
  tighten(arguments[0]);
  long made = 0;
  for (shmem_ctx_t context; me == pes - 1 && shmem_ctx_create(0, &context) == 0;)
    ++made;
  free(spare);
  shmem_long_p(&word, made, 0);
  shmem_barrier_all();
  if (me == pes - 1)
    printf("%ld\n", made);
}

static void all_teams(char **arguments) {
  tighten(arguments[0]);
  for (shmem_team_t team;;)
    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, pes, NULL, 0, &team) == 0);
}

/* An all-to-all in place needs a copy of the buffer. */
static void no_scratch(char **arguments) {
  char *block = shmem_malloc(pes * (256L << 20));
  tighten(arguments[0]);
  shmem_alltoallmem(SHMEM_TEAM_WORLD, block, block, 256L << 20);
}

/* The last PE uses up its descriptors. */
static void no_files(char **arguments) {
  (void)arguments;
  static long word;
  shmem_long_p(&word, 0, next);
  shmem_barrier_all();
  while (me == pes - 1 && dup(STDOUT_FILENO) >= 0) {
  }
  shmem_barrier_all();
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {
      SCENARIO(count),      SCENARIO(mix),          SCENARIO(cycles),
      SCENARIO(large),      SCENARIO(all_contexts), SCENARIO(all_teams),
      SCENARIO(no_scratch), SCENARIO(no_files),     {NULL, NULL}};
  CHECK(argc == 3);
  shmem_init();
  me = shmem_my_pe(), pes = shmem_n_pes(), next = (me + 1) % pes;
  run_scenario(scenarios, argv);
  shmem_finalize();
  return 0;
}
