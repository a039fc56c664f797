/* PE 0 stops PE 1 as a debugger would, leaves a thread sending to it, and carries on. */
#define _POSIX_C_SOURCE 200809L
#include "../support/scenario.h"

#include <pthread.h>
#include <shmem.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { block_size = 12000, big_size = 1 << 20 };

static long process, counter;
static char block[big_size], local[big_size];
static atomic_long rounds;
static atomic_bool is_resumed, has_quieted;
static long context_options;

static void nap(long milliseconds) {
  nanosleep(&(struct timespec){0, milliseconds * 1000000}, NULL);
}

static void read_proc(long pid, const char *file, const char *format, void *value) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%ld/%s", pid, file);
  FILE *stream = fopen(path, "r");
  CHECK(stream && fscanf(stream, format, value) == 1);
  fclose(stream);
}

static long resident_bytes(void) {
  long pages = 0;
  read_proc(getpid(), "statm", "%*d %ld", &pages);
  return pages * sysconf(_SC_PAGESIZE);
}

/* Sends one kind of operation until the target is resumed. */
static void *flood(void *kind) {
  shmem_ctx_t context;
  CHECK(shmem_ctx_create(context_options, &context) == 0);
  for (; !is_resumed; ++rounds) {
    if (is(kind, "words"))
      shmem_ctx_putmem(context, block, local, 8, 1);
    else if (is(kind, "pages"))
      shmem_ctx_putmem(context, block, local, 4096, 1);
    else if (is(kind, "blocks"))
      shmem_ctx_putmem(context, block, local, block_size, 1);
    else if (is(kind, "big"))
      shmem_ctx_putmem_nbi(context, block, local, big_size, 1);
    else if (is(kind, "gets"))
      shmem_ctx_getmem_nbi(context, local + block_size, block, 8, 1);
    else
      shmem_ctx_long_atomic_inc(context, &counter, 1);
  }
  shmem_ctx_destroy(context);
  return NULL;
}

static void *put_and_quiet(void *unused) {
  (void)unused;
  shmem_ctx_t context;
  CHECK(shmem_ctx_create(context_options, &context) == 0);
  shmem_ctx_long_atomic_inc(context, &counter, 1);
  shmem_ctx_putmem_nbi(context, block, local, big_size, 1);
  ++rounds;
  shmem_ctx_quiet(context);
  has_quieted = 1;
  shmem_ctx_destroy(context);
  return NULL;
}

static void use_a_context_on_pe_2(void) {
  shmem_ctx_t context;
  CHECK(shmem_ctx_create(context_options, &context) == 0);
  for (long round = 0; round < 20; ++round) {
    shmem_ctx_long_atomic_inc(context, &counter, 2);
    shmem_ctx_putmem_nbi(context, block, local, round % 2 ? 8 : big_size, 2);
    shmem_ctx_quiet(context);
    CHECK(shmem_ctx_long_atomic_fetch(context, &counter, 2) == round + 1);
  }
  shmem_ctx_destroy(context);
}

/* The arguments are "private" or "shared", and then the floods, which each get a thread. */
static void send_to_stopped_pe(char **arguments) {
  context_options = is(arguments[0], "private") ? SHMEM_CTX_PRIVATE : 0;
  const long target = shmem_long_g(&process, 1);
  kill(target, SIGSTOP);
  for (char state = 0; state != 'T'; nap(1))
    read_proc(target, "stat", "%*d %*s %c", &state);

  const long before = resident_bytes();
  pthread_t threads[8];
  int count = 0;
  pthread_create(&threads[count++], NULL, put_and_quiet, NULL);
  while (rounds == 0)
    nap(1);
  while (*++arguments)
    pthread_create(&threads[count++], NULL, flood, *arguments);
  for (long seen = 0; seen != rounds; nap(200)) {
    seen = rounds;
    CHECK(resident_bytes() - before < 64000000);
  }
  use_a_context_on_pe_2();
  CHECK(!has_quieted);

  is_resumed = 1;
  kill(target, SIGCONT);
  while (count > 0)
    pthread_join(threads[--count], NULL);
}

int main(int argc, char **argv) {
  CHECK(argc > 1);
  int provided;
  process = getpid();
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided);
  shmem_barrier_all();
  if (shmem_my_pe() == 0)
    send_to_stopped_pe(argv + 1);
  shmem_finalize();
}
