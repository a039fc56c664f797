/* Usage: sandbox SCENARIO [REFUSAL]...
 * Runs under seccomp filters that give the errors of gVisor, of a kernel that does not overcommit,
 * and of a program that confines itself. They are installed after shmem_init. */
#define _GNU_SOURCE
#include "../support/scenario.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/membarrier.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <shmemx.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.*): glibc has no memset_s and its kin. */
enum { MiB = 1 << 20, skipped = 77 };
static long initialised = 5, zeroed;

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define ARGUMENT(index) offsetof(struct seccomp_data, args[index]) /* Its lower half. */
#define UPPER_HALF(index) (ARGUMENT(index) + 4)

/* A word of the call's arguments must lie in a range. The default always holds. */
struct condition {
  unsigned offset, least, most;
};
static const struct condition always = {0, 0, -1U};

static void refuse(unsigned call, unsigned error, struct condition first, struct condition second) {
  struct sock_filter code[] = {LOAD(offsetof(struct seccomp_data, nr)),
                               BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 7),
                               LOAD(first.offset),
                               BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, first.least, 0, 5),
                               BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, first.most, 4, 0),
                               LOAD(second.offset),
                               BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, second.least, 0, 2),
                               BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, second.most, 1, 0),
                               BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
                               BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const struct sock_fprog filter = {sizeof code / sizeof *code, code};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) != 0)
    _exit(skipped);
}

static void confine(char **refusals) {
  const struct condition seeks_data = {ARGUMENT(2), SEEK_DATA, SEEK_HOLE};
  const struct condition is_writable = {ARGUMENT(2), PROT_WRITE, PROT_READ | PROT_WRITE};
  const struct condition has_4_gib = {UPPER_HALF(1), 1, -1U};
  for (; *refusals; ++refusals)
    if (is(*refusals, "seek"))
      refuse(SYS_lseek, EINVAL, seeks_data, always);
    else if (is(*refusals, "punch"))
      refuse(SYS_fallocate, ENOTSUP, always, always);
    else if (is(*refusals, "mincore"))
      refuse(SYS_mincore, ENOSYS, always, always);
    else if (is(*refusals, "overcommit"))
      refuse(SYS_mmap, ENOMEM, is_writable, has_4_gib);
    else if (is(*refusals, "membarrier"))
      refuse(SYS_membarrier, EPERM, always, always);
    else if (is(*refusals, "affinity"))
      refuse(SYS_sched_setaffinity, EPERM, always, always);
    else
      reject(*refusals);
}

static int holds_only(const char *bytes, char value, size_t size) {
  return bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static void fork_with_block_of(size_t size, char *teams) {
  char *block = memset(shmem_malloc(size), 'h', size);
  const pid_t child = fork();
  if (child == 0) {
    CHECK(initialised == 6 && zeroed == 7);
    CHECK(holds_only(block, 'h', size) && holds_only(teams, 't', MiB));
    zeroed = 0;
    block[0] = teams[0] = 0;
    _exit(0);
  }
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  CHECK(zeroed == 7 && block[0] == 'h' && teams[0] == 't');
}

/* The first block is copied before the fork, and the second after it. */
static void forks(char **refusals) {
  char *teams = memset(shmemx_team_malloc(SHMEM_TEAM_WORLD, MiB), 't', MiB);
  initialised = 6;
  zeroed = 7;
  confine(refusals);
  fork_with_block_of(1000, teams);
  fork_with_block_of(10L * MiB, teams);
}

/* Each block begins and ends inside a page. */
static void reuses_memory(char **refusals) {
  const size_t size = 3L * MiB + 100;
  confine(refusals);
  shmem_malloc(100);
  shmem_free(memset(shmem_malloc(33L * MiB), 's', 33L * MiB));
  char *block = shmem_calloc(1, size);
  CHECK(holds_only(block, 0, size));

  block[0] = block[size - 1] = 'x';
  shmem_malloc(size);
  char *moved = shmem_realloc(block, 2 * size);
  CHECK(moved != block && moved[0] == 'x' && moved[size - 1] == 'x');
  CHECK(holds_only(moved + 1, 0, size - 2));
  shmemx_team_free(SHMEM_TEAM_WORLD, shmemx_team_malloc(SHMEM_TEAM_WORLD, MiB));
}

static void leaves_holes(char **refusals) {
  const size_t size = 512L * MiB;
  confine(refusals);
  shmem_free(shmem_malloc(size));
  char *block = shmem_calloc(1, size);
  struct rusage usage;
  CHECK(block[size - 1] == 0 && getrusage(RUSAGE_SELF, &usage) == 0);
  CHECK(usage.ru_maxrss * 1024UL < size / 2);
}

/* So many messages make a thread the owner of the library's lock. */
static void *send_to_self(void *unused) {
  cpu_set_t before, after;
  CHECK(sched_getaffinity(0, sizeof before, &before) == 0);
  for (long sent = 0, received = -1; sent < 2000; ++sent) {
    shmemx_send(&sent, sizeof sent, shmem_my_pe());
    shmemx_recv(&received, sizeof received, shmem_my_pe(), NULL);
    CHECK(received == sent);
  }
  CHECK(sched_getaffinity(0, sizeof after, &after) == 0 && CPU_EQUAL(&before, &after));
  return unused;
}

static void passes_a_lock(char **refusals) {
  if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0)
    _exit(skipped);
  send_to_self(NULL);
  confine(refusals);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, send_to_self, NULL) == 0 && pthread_join(thread, NULL) == 0);
  /* No lock has an owner any more, so nothing needs the other way either. */
  confine((char *[]){"affinity", NULL});
  send_to_self(NULL);
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {SCENARIO(forks),
                                              SCENARIO(reuses_memory),
                                              SCENARIO(leaves_holes),
                                              SCENARIO(passes_a_lock),
                                              {0}};
  CHECK(argc > 1);
  shmem_init();
  run_scenario(scenarios, argv);
  shmem_finalize();
  return 0;
}
/* NOLINTEND(clang-analyzer-security.insecureAPI.*) */
