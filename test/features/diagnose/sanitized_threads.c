/* Usage: PROGRAM SCENARIO. For -fsanitize=thread. */
#include "../support/scenario.h"

#include <pthread.h>
#include <shmem.h>
#include <shmemx.h>

enum { threads = 3, rounds = 6, length = 1024 };

static int me, next, handler;
static long blocks[threads][length], copies[threads][length], sums[threads], counter, lock;
static long handled, unguarded, baton, *heap;
static uint64_t arrived[threads], relayed[threads];
static shmem_team_t teams[threads];
static shmemx_file_t file;

static void on_each_thread(void *(*run)(void *)) {
  static const int numbers[threads] = {0, 1, 2};
  pthread_t all[threads];
  for (int index = 0; index < threads; ++index)
    CHECK(pthread_create(&all[index], NULL, run, (void *)&numbers[index]) == 0);
  for (int index = 0; index < threads; ++index)
    pthread_join(all[index], NULL);
}

static void complete(shmemx_request_t request) { shmemx_request_wait(&request, NULL); }

static void add(const void *payload, size_t size, int pe, void *argument) {
  (void)size, (void)pe, (void)argument;
  handled += *(const long *)payload;
}

static void use_standard(int own, shmem_ctx_t context, long round) {
  long local[length];
  for (int index = 0; index < length; ++index)
    local[index] = round;
  shmem_ctx_long_put_signal(context, blocks[own], local, length, &arrived[own], round,
                            SHMEM_SIGNAL_SET, next);
  shmem_signal_wait_until(&arrived[own], SHMEM_CMP_EQ, round);
  CHECK(blocks[own][length - 1] == round);
  shmem_long_get_nbi(local, &heap[own * length], length, next);
  shmem_long_atomic_fetch_inc(&counter, 0);
  shmem_quiet();
  shmem_long_sum_reduce(teams[own], &sums[own], blocks[own], 1);
  CHECK(sums[own] == round * shmem_n_pes());
}

static void use_extensions(int own, long round) {
  const long one = 1;
  long local[length] = {0};
  shmemx_request_t relay =
      shmemx_long_put_signal_when(copies[own], blocks[own], length, &relayed[own], round,
                                  SHMEM_SIGNAL_SET, next, &arrived[own], round);
  shmem_signal_wait_until(&relayed[own], SHMEM_CMP_EQ, round);
  CHECK(copies[own][0] == round);
  complete(relay);
  shmemx_request_t sent = shmemx_request_send(copies[own], sizeof local, next);
  shmemx_recv(local, sizeof local, SHMEMX_ANY_PE, NULL);
  complete(sent);
  CHECK(local[0] > 0);
  shmemx_call(handler, &one, sizeof one, next);
  shmemx_call_poll();
  const size_t indices[] = {0, 5};
  const int pes[] = {next, me};
  shmemx_long_gather(local, heap, indices, pes, 2);
  complete(
      shmemx_file_request_write(file, (me * threads + own) * sizeof local, local, sizeof local));
  complete(shmemx_long_request_sum_reduce(teams[own], &sums[own], copies[own], 1));
  shmem_team_sync(teams[own]);
}

static void *use_everything(void *number) {
  const int own = *(int *)number;
  shmem_ctx_t context;
  CHECK(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context) == 0);
  const long *neighbours = shmem_ptr(heap, next);
  CHECK(!neighbours || *neighbours == 0);
  for (long round = 1; round <= rounds; ++round) {
    use_standard(own, context, round);
    use_extensions(own, round);
  }
  shmem_ctx_destroy(context);
  return NULL;
}

/* Only the next PE orders thread 1's load after thread 0's store. */
static void *pass_baton(void *number) {
  const int own = *(int *)number;
  if (own == 0) {
    unguarded = 7;
    shmem_long_atomic_inc(&lock, next);
  } else if (own == 1) {
    shmem_long_wait_until(&baton, SHMEM_CMP_EQ, 1);
    CHECK(unguarded == 7);
  } else {
    shmem_long_wait_until(&lock, SHMEM_CMP_EQ, 1);
    shmem_long_atomic_inc(&baton, (me + shmem_n_pes() - 1) % shmem_n_pes());
  }
  return NULL;
}

static void correct(void) {
  heap = shmem_calloc((size_t)threads * length, sizeof(long));
  handler = shmemx_call_register(add, NULL);
  CHECK(shmemx_file_open(SHMEM_TEAM_WORLD, "sanitized", SHMEMX_FILE_REPLACE, NULL, 0, &file) == 0);
  for (int index = 0; index < threads; ++index)
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), NULL, 0, &teams[index]);
  on_each_thread(use_everything);
  shmemx_call_barrier();
  CHECK(handled == (long)threads * rounds);
  CHECK(shmemx_file_close(&file) == 0);
  on_each_thread(pass_baton);
  shmem_free(heap);
}

static void *count_unguarded(void *unused) {
  ++unguarded; /* @race */
  shmem_long_p(&counter, 1, next);
  return unused;
}

static void races(void) { on_each_thread(count_unguarded); }

static void exits(void) { exit(0); }
static void exits_globally(void) { me == 0 ? shmem_global_exit(7) : shmem_barrier_all(); }
static void misuses(void) { shmem_long_p(&counter, 1, -1); }

int main(int argc, char **argv) {
  const struct plain_scenario scenarios[] = {SCENARIO(correct), SCENARIO(races),
                                             SCENARIO(exits),   SCENARIO(exits_globally),
                                             SCENARIO(misuses), {NULL, NULL}};
  CHECK(argc == 2);
  shmem_init_thread(SHMEM_THREAD_MULTIPLE, NULL);
  me = shmem_my_pe();
  next = (me + 1) % shmem_n_pes();
  run_plain_scenario(scenarios, argv[1]);
  shmem_finalize();
}
