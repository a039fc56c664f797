/* The floor of a put between hosts: a block over a bare TCP socket, and one byte in reply. */
#define _POSIX_C_SOURCE 200809L
#include "../bench.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#define MUST(call) verify(#call, call, 0)

static int listen_on_own_name(struct sockaddr_in *address) {
  char host[256];
  struct addrinfo *found;
  MUST(gethostname(host, sizeof host));
  MUST(getaddrinfo(host, NULL, &(struct addrinfo){.ai_family = AF_INET}, &found));
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  MUST(bind(listener, found->ai_addr, found->ai_addrlen));
  freeaddrinfo(found);
  MUST(listen(listener, 1));
  MUST(getsockname(listener, (struct sockaddr *)address, &(socklen_t){sizeof *address}));
  return listener;
}

static int connect_to_partner(void) {
  static struct sockaddr_in address;
  int connection = is_target() ? listen_on_own_name(&address) : socket(AF_INET, SOCK_STREAM, 0);
  shmem_barrier_all();
  if (is_origin()) {
    shmem_getmem(&address, &address, sizeof address, partner());
    MUST(connect(connection, (struct sockaddr *)&address, sizeof address));
  }
  shmem_barrier_all();
  if (is_target()) {
    const int listener = connection;
    connection = accept(listener, NULL, NULL);
    close(listener);
  }
  MUST(setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)));
  return connection;
}

/* It polls, as the libraries do. */
static void move(int connection, int sends, void *data, size_t size) {
  for (size_t done = 0; done < size;) {
    char *rest = (char *)data + done;
    const ssize_t moved = sends ? send(connection, rest, size - done, MSG_DONTWAIT)
                                : recv(connection, rest, size - done, MSG_DONTWAIT);
    if (moved > 0)
      done += (size_t)moved;
    else
      verify("the socket's error", moved == 0 ? ECONNRESET : errno, EAGAIN);
  }
}

double copy_floor(Trial trial) {
  static int connection = -1; /* It lasts until the program ends. */
  if (n_pes != 2)
    return UNAVAILABLE;
  if (connection < 0)
    connection = connect_to_partner();
  require_memory(trial, trial.bytes);
  long *block = trial.memory;
  char reply = 0;
  start_clock();
  for (long i = 1; i <= trial.count; i++) {
    block[0] = is_origin() ? i : 0;
    move(connection, is_origin(), block, trial.bytes);
    verify("the first word", block[0], i);
    move(connection, is_target(), &reply, sizeof reply);
    note_done(i);
  }
  return stop_clock();
}
