/* Usage: placement SCENARIO [ARGUMENT]
 * Looks at what a PE maps, and at the pages under its heap. */
#define _GNU_SOURCE
#include "../support/scenario.h"

#include <dirent.h>
#include <linux/mempolicy.h>
#include <pthread.h>
#include <shmem.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.*): glibc has no memset_s and its kin. */

enum { MiB = 1 << 20, madv_collapse = 25, threads = 4 };

static int me, pes;
static long counter;

static int count_lines(const char *path, const char *word) {
  int count = 0;
  char line[512];
  FILE *file = fopen(path, "r");
  CHECK(file);
  while (fgets(line, sizeof line, file))
    count += strstr(line, word) != NULL;
  fclose(file);
  return count;
}

static int shared_mappings(void) { return count_lines("/proc/self/maps", "memfd:weft"); }

static int shared_descriptors(void) {
  int count = 0;
  DIR *all = opendir("/proc/self/fd");
  CHECK(all);
  for (const struct dirent *entry; (entry = readdir(all));) {
    char target[64] = "";
    count += readlinkat(dirfd(all), entry->d_name, target, sizeof target - 1) > 0 &&
             strstr(target, "memfd:weft");
  }
  closedir(all);
  return count;
}

static void *add_everywhere(void *unused) {
  for (int pe = 0; pe < pes; ++pe)
    shmem_long_atomic_inc(&counter, pe);
  return unused;
}

/* The last PE has no special part in any collective, and so has mapped few of the others. */
static void first_use(char **arguments) {
  (void)arguments;
  const int before = shared_mappings();
  pthread_t racers[threads];
  for (int i = 0; i < threads; ++i)
    CHECK(pthread_create(racers + i, NULL, add_everywhere, NULL) == 0);
  for (int i = 0; i < threads; ++i)
    pthread_join(racers[i], NULL);
  shmem_barrier_all();
  CHECK(counter == (long)threads * pes && shared_descriptors() == 1);
  CHECK(me != pes - 1 || shared_mappings() - before > pes / 2);
}

static void team_context(char **arguments) {
  (void)arguments;
  shmem_team_t reversed = SHMEM_TEAM_INVALID;
  shmem_ctx_t context = SHMEM_CTX_INVALID;
  CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, pes - 1, -1, pes, NULL, 0, &reversed) == 0);
  CHECK(shmem_team_create_ctx(reversed, 0, &context) == 0);
  for (int rank = 0; rank < pes; ++rank)
    shmem_ctx_long_atomic_add(context, &counter, rank, rank);
  shmem_ctx_quiet(context);
  shmem_barrier_all();
  CHECK(counter == (long)pes * (pes - 1 - me));
}

static void stopped_neighbours(char **arguments) {
  (void)arguments;
  static int pids[64];
  CHECK(pes <= 64);
  counter = me;
  shmem_int_p(pids + me, getpid(), pes - 1);
  shmem_barrier_all();
  if (me != pes - 1) {
    raise(SIGSTOP);
    return;
  }
  for (int pe = 0; pe < me; ++pe) {
    char status[32];
    snprintf(status, sizeof status, "/proc/%d/status", pids[pe]);
    while (!count_lines(status, "(stopped)"))
      usleep(1000);
    const long *theirs = shmem_ptr(&counter, pe);
    CHECK(theirs && *theirs == pe);
    kill(pids[pe], SIGCONT);
  }
}

static void forked_child(char **arguments) {
  (void)arguments;
  CHECK(me != pes - 1 || shared_descriptors() > 1);
  const pid_t child = fork();
  if (child == 0)
    _exit(shared_descriptors() + shared_mappings() > 0);
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* Asks through this PE's mapping of the other's heap, as that mapping's faults would. */
static void numa_policy(char **arguments) {
  (void)arguments;
  char *theirs = shmem_ptr(shmem_malloc(MiB), me ^ 1);
  int mode = -1;
  unsigned long nodes[16];
  if (syscall(SYS_get_mempolicy, &mode, nodes, 1025UL, theirs, (long)MPOL_F_ADDR) != 0)
    puts("unsupported");
  else
    puts(mode == MPOL_PREFERRED ? "preferred" : mode == MPOL_INTERLEAVE ? "interleaved" : "other");
}

/* A huge page is what one page of page-table entries maps. */
static size_t huge_page_size(void) { return (size_t)getpagesize() / 8 * getpagesize(); }

static int kernel_collapses(void) {
  const size_t huge_page = huge_page_size();
  const int file = memfd_create("probe", 0);
  char *room = mmap(NULL, 2L * huge_page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(ftruncate(file, huge_page) == 0 && room != MAP_FAILED);
  char *page = mmap(room + -(size_t)room % huge_page, huge_page, PROT_READ | PROT_WRITE,
                    MAP_SHARED | MAP_FIXED, file, 0);
  const int works = madvise(memset(page, 1, huge_page), huge_page, madv_collapse) == 0;
  munmap(room, 2L * huge_page);
  close(file);
  return works;
}

static long kib_in_huge_pages(void) {
  long kib = 0;
  char line[512];
  FILE *file = fopen("/proc/self/smaps_rollup", "r");
  CHECK(file);
  while (fgets(line, sizeof line, file))
    sscanf(line, "ShmemPmdMapped: %ld", &kib);
  fclose(file);
  return kib;
}

static size_t resident_pages(char *block, size_t size) {
  size_t count = 0;
  for (size_t at = 0; at < size; at += getpagesize()) {
    unsigned char state = 0;
    CHECK(mincore(block + at, 1, &state) == 0);
    count += state & 1;
  }
  return count;
}

/* Nothing is left for later: the pages are as they will stay when the allocation returns. */
static void huge_pages(char **arguments) {
  (void)arguments;
  if (!kernel_collapses()) {
    puts("unsupported");
    return;
  }
  const size_t size = 4 * huge_page_size();
  char *block = shmem_align(huge_page_size(), size);
  const int is_committed = resident_pages(block, size) > 0;
  shmem_barrier_all();
  memset(block, 1 + me, size);
  shmem_barrier_all();
  for (int pe = 0; pe < pes; ++pe)
    for (size_t at = 0; at < size; at += getpagesize())
      CHECK(shmem_char_g(block + at, pe) == 1 + pe);
  if (!is_committed)
    puts("uncommitted");
  else
    puts(kib_in_huge_pages() >= pes * (long)size / 1024 ? "huge" : "small");
}

/* The argument is the block's size in GiB. */
static void vast_block(char **arguments) {
  char *block = shmem_align(getpagesize(), strtoul(arguments[0], NULL, 10) << 30);
  CHECK(block);
  puts(resident_pages(block, 2 * huge_page_size()) == 0 ? "uncommitted" : "committed");
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {SCENARIO(first_use),          SCENARIO(team_context),
                                              SCENARIO(stopped_neighbours), SCENARIO(forked_child),
                                              SCENARIO(numa_policy),        SCENARIO(huge_pages),
                                              SCENARIO(vast_block),         {0}};
  CHECK(argc > 1);
  if (argc > 2 && is(argv[2], "interleave")) { /* As numactl --interleave=all does. */
    const unsigned long all = ~0UL;
    syscall(SYS_set_mempolicy, MPOL_INTERLEAVE, &all, 65UL);
  }
  int provided = 0;
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
  me = shmem_my_pe();
  pes = shmem_n_pes();
  run_scenario(scenarios, argv);
  shmem_finalize();
  return 0;
}

/* NOLINTEND(clang-analyzer-security.insecureAPI.*) */
