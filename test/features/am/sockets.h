/* Counts what this process has open. */
#ifndef SOCKETS_H
#define SOCKETS_H

#include "../support/scenario.h"

#include <dirent.h>
#include <sys/stat.h>

/* How many entries of a folder in /proc/self pass a test. */
static inline int count_in(const char *folder, int test(const char *path)) {
  int count = 0;
  DIR *listing = opendir(folder);
  CHECK(listing);
  for (struct dirent *entry; (entry = readdir(listing));) {
    char path[300];
    snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
    count += entry->d_name[0] != '.' && test(path);
  }
  closedir(listing);
  return count;
}

static inline int is_socket(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISSOCK(status.st_mode);
}

static inline int sockets(void) { return count_in("/proc/self/fd", is_socket); }

#endif
