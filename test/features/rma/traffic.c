/* PE 0 sends to PE 1, in patterns that show in the strict provider's counts and failures. */
#include "../support/scenario.h"

#include <shmem.h>

#include <sys/socket.h>

enum { updates = 2000, blocks = 100, most_contexts = 32, mebibyte = 1 << 20 };

static long words[updates], sum;

/* The argument says whether a session is "open" or "closed" by then, or there is "none". */
static void stream(char **arguments) {
  if (!is(arguments[0], "none"))
    shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, NULL, 0);
  if (is(arguments[0], "closed"))
    shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
  for (long i = 0; i < updates && shmem_my_pe() == 0; ++i) {
    shmem_long_p(&words[i], i, 1);
    shmem_long_atomic_inc(&sum, 1);
  }
  shmem_barrier_all();
  for (long i = 0; i < updates && shmem_my_pe() == 1; ++i)
    CHECK(words[i] == i && sum == updates);
}

/* Each put and get is complete before the next. */
static void lone(char **unused) {
  (void)unused;
  for (long i = 0; i < blocks && shmem_my_pe() == 0; ++i) {
    shmem_long_p(&sum, i, 1);
    shmem_quiet();
    CHECK(shmem_long_g(&sum, 1) == i);
  }
}

/* A put and a get of blocks of this many bytes, with gaps between. */
static void strided(char **arguments) {
  const size_t size = strtoul(arguments[0], NULL, 0);
  const ptrdiff_t stride = (ptrdiff_t)size + 1;
  char *remote = shmem_malloc(blocks * stride), *sent = calloc(blocks, stride);
  char *got = calloc(blocks, stride);
  CHECK(remote && sent && got);
  if (shmem_my_pe() == 0) {
    sent[(blocks - 1) * stride] = 'x';
    shmem_char_ibput(remote, sent, stride, stride, size, blocks, 1);
    shmem_quiet();
    shmem_char_ibget(got, remote, stride, stride, size, blocks, 1);
    CHECK(memcmp(got, sent, blocks * stride) == 0);
  }
  shmem_free(remote);
  free(sent);
  free(got);
}

/* One broadcast of this many bytes, from symmetric memory. */
static void broadcast(char **arguments) {
  const size_t size = strtoul(arguments[0], NULL, 0);
  char *dest = shmem_calloc(size, 1), *source = shmem_calloc(size, 1);
  CHECK(dest && source);
  source[size - 1] = (char)(shmem_my_pe() + 1);
  shmem_broadcastmem(SHMEM_TEAM_WORLD, dest, source, size, 0);
  CHECK(dest[size - 1] == 1);
}

/* One put of each size. */
static void put(char **sizes) {
  for (; *sizes; ++sizes) {
    const size_t size = strtoul(*sizes, NULL, 0);
    char *dest = shmem_malloc(size), *source = calloc(size, 1);
    CHECK(dest && source);
    if (shmem_my_pe() == 0)
      shmem_putmem(dest, source, size, 1);
    shmem_free(dest);
    free(source);
  }
}

static void text(char **unused) {
  (void)unused;
  static char received[8];
  if (shmem_my_pe() == 0)
    shmem_putmem(received, "genuine", sizeof received, 1);
  shmem_barrier_all();
  if (shmem_my_pe() == 1)
    puts(received);
}

/* So many "private" or "shared" contexts at once, twice over, each with a put, a get and a sum. */
static void contexts(char **arguments) {
  const long options = is(arguments[0], "private") ? SHMEM_CTX_PRIVATE : 0;
  const int count = atoi(arguments[1]);
  shmem_ctx_t made[most_contexts];
  for (int round = 0; round < 2 && shmem_my_pe() == 0; ++round) {
    for (int i = 0; i < count; ++i) {
      CHECK(shmem_ctx_create(options, &made[i]) == 0);
      shmem_ctx_long_p(made[i], &words[i], i + round + 1, 1);
    }
    for (int i = 0; i < count; ++i) {
      shmem_ctx_quiet(made[i]);
      CHECK(shmem_ctx_long_g(made[i], &words[i], 1) == i + round + 1);
      CHECK(shmem_ctx_long_atomic_fetch_inc(made[i], &sum, 1) == round * count + i);
      shmem_ctx_destroy(made[i]);
    }
  }
}

static int count_listening_sockets(void) {
  int count = 0;
  for (int fd = 0; fd < 1024; ++fd) {
    int listens = 0;
    socklen_t size = sizeof listens;
    count += getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) == 0 && listens;
  }
  return count;
}

/* Prints how many addresses the same contexts have added to PE 0's. */
static void addresses(char **arguments) {
  const int before = count_listening_sockets();
  contexts(arguments);
  if (shmem_my_pe() == 0)
    printf("%d\n", count_listening_sockets() - before);
}

/* For a card that cannot register 128 MiB. */
static void outgrow(char **unused) {
  (void)unused;
  CHECK(shmem_malloc(128L * mebibyte) == NULL);
  long *word = shmem_calloc(1, sizeof *word);
  shmem_long_p(word, 7, 1 - shmem_my_pe());
  shmem_barrier_all();
  CHECK(*word == 7);
}

int main(int argc, char **argv) {
  CHECK(argc > 1);
  static const struct scenario list[] = {SCENARIO(stream),    SCENARIO(lone),
                                         SCENARIO(strided),   SCENARIO(put),
                                         SCENARIO(text),      SCENARIO(contexts),
                                         SCENARIO(addresses), SCENARIO(outgrow),
                                         SCENARIO(broadcast), {0}};
  shmem_init();
  run_scenario(list, argv);
  shmem_finalize();
}
