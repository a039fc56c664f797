/* Usage: files SCENARIO PATH [ARGUMENT]...
 * IO_PES has a digit for each I/O PE, and FAULT names what the file system does wrong. */
#define _GNU_SOURCE
#include "../support/scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <shmemx.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { mebibyte = 1 << 20, nobody = 65534 };

static const char *path;
static int me, io_pes[8], n_io_pes;
static shmemx_file_t file;
static char data[8 * mebibyte];

/* The library's calls to the file system come to these. */

static const char *_Atomic fault = "";
static atomic_int has_opened_folder;

static int fail_with(int error) {
  errno = error;
  return -1;
}

int faulty_open(const char *name, int flags, mode_t mode) __asm__("open");
int faulty_open(const char *name, int flags, mode_t mode) {
  if (is(fault, "nfs")) {
    if ((flags & O_TMPFILE) == O_TMPFILE)
      return fail_with(EOPNOTSUPP);
    if (flags & O_DIRECTORY)
      has_opened_folder = 1;
    else if (strstr(name, ".weft-") && !(flags & O_CREAT) && !has_opened_folder)
      return fail_with(ENOENT);
  }
  return (int)syscall(SYS_openat, AT_FDCWD, name, flags, mode);
}

int faulty_fstat(int fd, struct stat *status) __asm__("fstat");
int faulty_fstat(int fd, struct stat *status) {
  const long result = syscall(SYS_fstat, fd, status);
  if (is(fault, "large_blocks"))
    status->st_blksize = 4L * mebibyte;
  return (int)result;
}

ssize_t faulty_pwrite(int fd, const void *from, size_t size, off_t offset) __asm__("pwrite");
ssize_t faulty_pwrite(int fd, const void *from, size_t size, off_t offset) {
  if (is(fault, "slow")) /* Longer than a launcher waits after a global exit. */
    sleep(2);
  if (is(fault, "large_blocks"))
    printf("PE %d writes MiB %ld\n", me, (long)offset / mebibyte);
  if (is(fault, "full") && offset + (off_t)size > 4)
    return fail_with(ENOSPC);
  return syscall(SYS_pwrite64, fd, from, size, offset);
}

int faulty_fsync(int fd) __asm__("fsync");
int faulty_fsync(int fd) {
  struct stat status;
  if (is(fault, "folder_sync") && faulty_fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
    return fail_with(EIO);
  return (int)syscall(SYS_fsync, fd);
}

int faulty_rename(const char *from, const char *to) __asm__("rename");
int faulty_rename(const char *from, const char *to) {
  if (is(fault, "killed_in_rename"))
    raise(SIGKILL);
  if (is(fault, "rename"))
    return fail_with(EIO);
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

static int try_open(shmem_team_t team, const char *mode) {
  return shmemx_file_open(team, path,
                          is(mode, "read")     ? SHMEMX_FILE_READ
                          : is(mode, "update") ? SHMEMX_FILE_UPDATE
                                               : SHMEMX_FILE_REPLACE,
                          io_pes, n_io_pes, &file);
}

static void write_letters(void) { shmemx_file_write(file, 5UL * me, data, 5); }
static void say(int error) { printf("%s\n", strerror(error)); }

/* Arguments: the mode, and optionally a shell command for PE 0 to run before the close. */
static void save(char **arguments) {
  int error = try_open(SHMEM_TEAM_WORLD, arguments[0]);
  if (error == 0) {
    write_letters();
    if (me == 0 && arguments[1])
      CHECK(system(arguments[1]) == 0);
    error = shmemx_file_close(&file);
  }
  say(error);
}

static void save_as_nobody(char **arguments) {
  CHECK(setgroups(0, NULL) == 0 && setegid(nobody) == 0 && seteuid(nobody) == 0);
  save(arguments);
  CHECK(seteuid(0) == 0 && setegid(0) == 0);
  prctl(PR_SET_DUMPABLE, 1); /* The leak sanitizer traces its own process. */
}

static void save_much(char **arguments) {
  CHECK(try_open(SHMEM_TEAM_WORLD, arguments[0]) == 0);
  CHECK(shmemx_file_append(file, data, me == 0 ? sizeof data : 0) == 0);
  CHECK(shmemx_file_close(&file) == 0);
}

/* The last PE differs from the others in what the argument names. */
static void disagree(char **arguments) {
  const char *what = me == shmem_n_pes() - 1 ? arguments[0] : "";
  if (is(what, "path"))
    path = "other";
  if (is(what, "io_pes"))
    io_pes[n_io_pes++] = 1;
  if (is(what, "folder"))
    CHECK(chdir("elsewhere") == 0);
  say(try_open(SHMEM_TEAM_WORLD, is(what, "mode") ? "replace" : "update"));
  CHECK(file == SHMEMX_FILE_NULL);
}

/* Arguments: the mode, and how many bytes PE 1 writes to a file that cannot grow so far. */
static void read_back(char **arguments) {
  static char back[sizeof data];
  const size_t size = strtoul(arguments[1], NULL, 10);
  struct rlimit usual;
  CHECK(getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const struct rlimit small = {4096, usual.rlim_max};
  CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && setrlimit(RLIMIT_FSIZE, &small) == 0);
  CHECK(try_open(SHMEM_TEAM_WORLD, arguments[0]) == 0);
  if (me == 1) {
    shmemx_status_t status;
    shmemx_file_write(file, 0, data, size);
    shmemx_request_t request = shmemx_file_request_read(file, 0, back, size);
    shmemx_request_wait(&request, &status);
    CHECK(status.size == 0 && status.pe == SHMEMX_FILE_FAILED);
    CHECK(shmemx_file_error(file) == EFBIG && shmemx_file_read(file, 0, back, size) == 0);
    request = shmemx_file_request_write(file, 0, data, 1);
    shmemx_request_wait(&request, &status);
    CHECK(status.size == 0 && status.pe == SHMEMX_FILE_FAILED);
  }
  CHECK(shmemx_file_sync(file) == EFBIG && shmemx_file_size(file) < 4096);
  CHECK(shmemx_file_read(file, 0, back, 1) == 0 && shmemx_file_error(file) == EFBIG);
  say(shmemx_file_close(&file));
  CHECK(setrlimit(RLIMIT_FSIZE, &usual) == 0);
}

static void read_truncated(char **arguments) {
  char back[5];
  CHECK(try_open(SHMEM_TEAM_WORLD, arguments[0]) == 0);
  write_letters();
  CHECK(shmemx_file_sync(file) == 0);
  CHECK(shmemx_file_read(file, 1000, back, 5) == 0 && shmemx_file_error(file) == 0);
  shmem_barrier_all();
  CHECK(truncate(path, 0) == 0);
  CHECK(shmemx_file_read(file, 5UL * me, back, 5) == 0);
  say(shmemx_file_error(file));
  CHECK(shmemx_file_close(&file) == EIO);
}

static void close_at_exit(void) { say(shmemx_file_close(&file)); }

static void write_at_exit(void) {
  shmemx_file_write(file, 0, "<", 1);
  shmemx_file_append(file, ">", 1);
  close_at_exit();
}

static void lose_file_at_exit(void) {
  CHECK(unlink(path) == 0);
  write_at_exit();
}

static void exit_globally(int number) {
  (void)number;
  shmem_global_exit(0); /* NOLINT(bugprone-signal-handler): programs do this. */
}

static _Noreturn void compute(void) {
  for (;;)
    pause();
}

/* Arguments: the mode, how the job ends, and which PE ends it. */
static void end(char **arguments) {
  const char *how = arguments[1];
  CHECK(try_open(SHMEM_TEAM_WORLD, arguments[0]) == 0);
  write_letters();
  shmem_barrier_all();
  if (is(how, "finalize"))
    return;
  if (is(how, "all_exit"))
    exit(0);
  if (is(how, "all_exit_globally"))
    shmem_global_exit(0);
  if (me != strtol(arguments[2], NULL, 10)) {
    if (is(how, "early_exit") || is(how, "global_exit_in_close"))
      shmemx_file_close(&file);
    compute();
  }
  if (is(how, "early_exit") || is(how, "failure"))
    exit(is(how, "failure") ? 3 : 0);
  if (is(how, "close_at_exit"))
    atexit(close_at_exit);
  if (is(how, "write_at_exit"))
    atexit(write_at_exit);
  if (is(how, "lose_file_at_exit"))
    atexit(lose_file_at_exit);
  if (is(how, "signal"))
    CHECK(signal(SIGUSR1, exit_globally) != SIG_ERR && raise(SIGUSR1) == 0);
  if (is(how, "wait")) {
    puts("ready");
    fflush(stdout);
    compute();
  }
  shmem_global_exit(0);
}

/* The first two PEs write, and the last, which knows nothing of the file, ends the job. */
static void end_from_outside(char **arguments) {
  shmem_team_t pair;
  CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, NULL, 0, &pair) == 0);
  if (me < 2) {
    CHECK(try_open(pair, arguments[0]) == 0);
    write_letters();
  }
  shmem_barrier_all();
  if (me == shmem_n_pes() - 1)
    shmem_global_exit(0);
  compute();
}

/* PE 1 writes until PE 0 ends the job, and prints the count of the writes that have returned. */
static void end_while_writing(char **arguments) {
  static long has_begun;
  CHECK(try_open(SHMEM_TEAM_WORLD, arguments[0]) == 0);
  for (unsigned long count = 1; me == 1; count++) {
    shmemx_file_write(file, count - 1, data, 1);
    printf("%lu\n", count);
    if (count == 100) {
      shmem_long_atomic_set(&has_begun, 1, 0);
      shmem_quiet();
    }
  }
  shmem_long_wait_until(&has_begun, SHMEM_CMP_EQ, 1);
  shmem_global_exit(0);
}

int main(int argc, char **argv) {
  static const struct scenario scenarios[] = {
      SCENARIO(save),     SCENARIO(save_as_nobody),   SCENARIO(save_much),
      SCENARIO(disagree), SCENARIO(read_back),        SCENARIO(read_truncated),
      SCENARIO(end),      SCENARIO(end_from_outside), SCENARIO(end_while_writing),
      {NULL, NULL}};
  CHECK(argc > 3);
  path = argv[2];
  argv[2] = argv[1];
  for (const char *digit = getenv("IO_PES"); digit && *digit; digit++)
    io_pes[n_io_pes++] = *digit - '0';
  shmem_init();
  me = shmem_my_pe();
  memset(data, 'a' + me, is(argv[1], "read_back") ? sizeof data : 5);
  const char *named = getenv("FAULT");
  fault = named ? named : "";
  run_scenario(scenarios, argv + 1);
  shmem_finalize();
  return 0;
}
