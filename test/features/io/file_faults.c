/* Preloaded into a PE, this makes the file system unreliable within the folder FAULT_FOLDER.
 *
 * Reads and writes there are often short or interrupted, which is no error. FAULT is
 * "PE CALL NUMBER EFFECT": that PE's NUMBERth such call fails once with EIO, fails from then on
 * with ENOSPC, or kills the PE before or after it has acted. The line "fault" is then added to
 * "log". */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum effect { none, eio, enospc, kill_before, kill_after };

static const char *folder;
static char faulty_call[16];
static int faulty_number;
static enum effect planned;

__attribute__((constructor)) static void read_plan(void) {
  static const char *const names[] = {"none", "EIO", "ENOSPC", "kill-before", "kill-after"};
  char pe[16], effect[16];
  folder = getenv("FAULT_FOLDER");
  if (sscanf(getenv("FAULT"), "%15s %15s %d %15s", pe, faulty_call, &faulty_number, effect) != 4)
    abort();
  const char *me = getenv("PMIX_RANK");
  for (enum effect each = none; each <= kill_after; each++)
    if (me && strcmp(pe, me) == 0 && strcmp(effect, names[each]) == 0)
      planned = each;
}

static int is_in_folder(const char *path) {
  return folder && strncmp(path, folder, strlen(folder)) == 0;
}

static int is_open_in_folder(int file) {
  char link[32], path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  return readlink(link, path, sizeof path - 1) > 0 && is_in_folder(path);
}

/* Says what befalls this call. If that is an error, errno is set. */
static enum effect before(const char *call) {
  static atomic_int calls;
  if (planned == none || strcmp(call, faulty_call) != 0)
    return none;
  const int number = ++calls;
  if (number < faulty_number || (number > faulty_number && planned != enospc))
    return none;
  const int log = open("log", O_WRONLY | O_APPEND | O_CLOEXEC);
  if (write(log, "fault\n", 6) != 6 || close(log) != 0)
    abort();
  if (planned == kill_before)
    raise(SIGKILL);
  errno = planned == eio ? EIO : ENOSPC;
  return planned;
}

static int fails(enum effect effect) { return effect == eio || effect == enospc; }

static long after(enum effect effect, long result) {
  if (effect == kill_after)
    raise(SIGKILL);
  return result;
}

static ssize_t transfer(const char *call, long number, int file, const void *buffer, size_t size,
                        off_t offset) {
  static atomic_uint turn;
  if (!is_open_in_folder(file))
    return syscall(number, file, buffer, size, offset);
  const unsigned dice = (++turn + (unsigned)size) * 2654435761U >> 8;
  if (dice % 8 == 0) {
    errno = EINTR;
    return -1;
  }
  if (dice % 8 < 3 && size > 1)
    size = 1 + dice / 8 % (size - 1);
  const enum effect effect = before(call);
  return fails(effect) ? -1 : after(effect, syscall(number, file, buffer, size, offset));
}

ssize_t pwrite(int file, const void *buffer, size_t size, off_t offset) {
  return transfer("write", SYS_pwrite64, file, buffer, size, offset);
}

ssize_t pread(int file, void *buffer, size_t size, off_t offset) {
  return transfer("read", SYS_pread64, file, buffer, size, offset);
}

int fsync(int file) {
  struct stat status;
  enum effect effect = none;
  if (is_open_in_folder(file) && fstat(file, &status) == 0)
    effect = before(S_ISDIR(status.st_mode) ? "sync-folder" : "sync");
  return fails(effect) ? -1 : (int)after(effect, syscall(SYS_fsync, file));
}

int rename(const char *from, const char *to) {
  const enum effect effect = is_in_folder(to) ? before("rename") : none;
  return fails(effect) ? -1 : (int)after(effect, renameat(AT_FDCWD, from, AT_FDCWD, to));
}
