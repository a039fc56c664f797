/* A library to preload. PMIx calls shutdown as it closes its connection, which PE 3 then does last.
 * The others pause too, since a launcher's PMIx may count a PE that closes at once as dead. */
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int shutdown(int descriptor, int how) {
  const char *rank = getenv("PMIX_RANK");
  usleep(rank && strcmp(rank, "3") == 0 ? 990000 : 500000);
  return (int)syscall(SYS_shutdown, descriptor, how);
}
