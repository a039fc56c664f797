/* Usage: footprint SCENARIO
 * Uses memory in some way. Where the cost matters, each PE prints a figure in KiB for each step. */
#define _GNU_SOURCE
#include "../support/scenario.h"

#include <dlfcn.h>
#include <shmem.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.*): glibc has no memset_s and its kin. */

enum { MiB = 1 << 20 };

#ifndef ARRAY_SIZE
#define ARRAY_SIZE (200L * MiB)
#endif

char array[ARRAY_SIZE]; /* Were it static, gcc 10 would not put it among the large data. */
static char large_initialised[MiB] = {1};
static long small = 2;
static const long constants[] = {3, 4, 5};
static const char *const relocated[] = {"constant"};
static int me, other;

static long resident(void) {
  long pages = 0;
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(file && fscanf(file, "%*d %ld", &pages) == 1);
  fclose(file);
  return pages * (getpagesize() / 1024);
}

/* Pages of a shared file can take memory without being resident in any process. */
static long in_shared_files(void) {
  long total = 0;
  for (int fd = 0; fd < 1024; ++fd) {
    char path[32], target[64] = "";
    struct stat status;
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "memfd:weft") &&
        fstat(fd, &status) == 0)
      total += status.st_blocks / 2;
  }
  CHECK(total > 0);
  return total;
}

static void measure(const char *step) {
  shmem_barrier_all();
  const long mapped = resident(), shared = in_shared_files();
  printf("%s %ld\n", step, mapped > shared ? mapped : shared);
  shmem_barrier_all();
}

static void exchange_through(char *byte) {
  shmem_char_p(byte, (char)(10 + me), other);
  shmem_barrier_all();
  CHECK(*byte == 10 + other);
}

static void hello(char **arguments) {
  (void)arguments;
  measure("hello");
}

static void libraries(char **arguments) {
  (void)arguments;
  puts(dlopen("libfabric.so.1", RTLD_LAZY | RTLD_NOLOAD) ? "libfabric" : "no libfabric");
}

static void free_many(char **arguments) {
  enum { total = 256 * MiB };
  const size_t size = atol(arguments[0]);
  const size_t count = total / size;
  CHECK(count > 3);
  char **blocks = malloc(count * sizeof *blocks);
  char *kept = memset(shmem_malloc(5000), 'k', 5000);
  for (size_t i = 0; i < count; ++i)
    blocks[i] = memset(shmem_malloc(size), 1, size);
  measure("written");
  for (size_t i = 0; i < count; ++i)
    if (i != 3)
      shmem_free(blocks[i]);
  measure("freed");
  CHECK(!memchr(kept, 0, 5000) && !memchr(blocks[3], 0, size));
  free(blocks);
}

/* Prints the page faults of all rounds but the first two. */
static void allocate_in_a_loop(char **arguments) {
  const int count = atoi(arguments[0]);
  struct rusage before = {0}, after;
  for (int round = 0; round < 6; ++round) {
    char *blocks[4];
    if (round == 2)
      getrusage(RUSAGE_SELF, &before);
    for (int i = 0; i < count; ++i)
      blocks[i] = memset(shmem_malloc(16L * MiB), 1, 16L * MiB);
    for (int i = 0; i < count; ++i)
      shmem_free(blocks[i]);
  }
  getrusage(RUSAGE_SELF, &after);
  printf("%ld\n", after.ru_minflt - before.ru_minflt);
}

/* The block moves onto pages that held other data. */
static void move_a_sparse_block(char **arguments) {
  (void)arguments;
  const size_t size = 256L * MiB;
  char *block = shmem_calloc(1, size);
  shmem_malloc(MiB);
  shmem_free(memset(shmem_malloc(20L * MiB), 's', 20L * MiB));
  block[3] = block[size / 2] = block[size - 1] = 'x';
  char *moved = shmem_realloc(block, 2 * size);
  CHECK(moved && moved != block);
  measure("moved");
  CHECK(moved[3] == 'x' && moved[size / 2] == 'x' && moved[size - 1] == 'x');
  CHECK(!memchr(moved, 's', 32L * MiB));
}

static void untouched(char **arguments) {
  (void)arguments;
  const size_t size = 1024L * MiB;
  char *block = shmem_malloc(size);
  CHECK(block);
  exchange_through(block + size - 1);
  exchange_through(array + sizeof array - 1);
  measure("allocated");
  shmem_free(block);
  block = shmem_calloc(size, 1);
  CHECK(block && block[size - 1] == 0);
  measure("zeroed");

  const pid_t child = fork();
  if (child == 0)
    _exit(resident() > 100L * 1024);
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  measure("forked");
}

static void give_back(char **arguments) {
  (void)arguments;
  const size_t size = 96 * MiB;
  char *block = memset(shmem_malloc(size), 1, size);
  measure("written");
  block = shmem_realloc(block, MiB);
  measure("shrunk");
  CHECK(block[MiB - 1] == 1);
  shmem_free(memset(shmem_malloc(size), 1, size));
  measure("freed");
}

static void reach_everything(char **arguments) {
  (void)arguments;
  char *block = shmem_align(MiB, MiB);
  CHECK(block && (size_t)block % MiB == 0);
  exchange_through(block + MiB - 1);
  exchange_through(array);
  exchange_through(array + sizeof array - 1);
  exchange_through(large_initialised + MiB - 1);
  CHECK(shmem_char_g(large_initialised, other) == 1 && shmem_long_g(&small, other) == 2);

  static long gathered[3 * 16];
  const char *text = NULL;
  CHECK(shmem_long_g(constants + 2, other) == 5);
  shmem_getmem(&text, relocated, sizeof text, other);
  CHECK(text != NULL);
  shmem_long_fcollect(SHMEM_TEAM_WORLD, gathered, constants, 3);
  CHECK(gathered[0] == 3 && gathered[5] == 5);
  puts(shmem_ptr(array, other) && shmem_ptr(&small, other) ? "mapped" : "not mapped");
}

static void own_malloc(char **arguments) {
  (void)arguments;
  CHECK(shmem_malloc(8));
  Dl_info definition;
  CHECK(dladdr(dlsym(RTLD_DEFAULT, "malloc"), &definition));
  CHECK(!dlsym(RTLD_DEFAULT, "mallocx"));
  puts(basename(definition.dli_fname));
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {SCENARIO(hello),
                                              SCENARIO(libraries),
                                              SCENARIO(untouched),
                                              SCENARIO(free_many),
                                              SCENARIO(allocate_in_a_loop),
                                              SCENARIO(move_a_sparse_block),
                                              SCENARIO(give_back),
                                              SCENARIO(reach_everything),
                                              SCENARIO(own_malloc),
                                              {0}};
  CHECK(argc > 1);
  shmem_init();
  me = shmem_my_pe();
  other = me ^ 1;
  run_scenario(scenarios, argv);
  shmem_finalize();
  return 0;
}

/* NOLINTEND(clang-analyzer-security.insecureAPI.*) */
