/* The routines that only Cray or Open MPI has, each with a checked result. */
#include "scenario.h"

#include <pshmemx.h>
#include <shmem-compat.h>

static int me, next;

#define SIGNED_BITWISE(name, T)                                                                    \
  do {                                                                                             \
    static T word = -16;                                                                           \
    CHECK(shmem_##name##_atomic_fetch_or(&word, 3, next) == -16);                                  \
    CHECK(shmem_ctx_##name##_atomic_fetch_xor(SHMEM_CTX_DEFAULT, &word, 6, next) == -13);          \
    shmem_##name##_atomic_and(&word, -2, next);                                                    \
    shmem_quiet();                                                                                 \
    CHECK(shmem_atomic_fetch_and(&word, 0, next) == -12);                                          \
  } while (0)

#define NOT_WAITING(name, T)                                                                       \
  do {                                                                                             \
    static T words[6] = {10, 20, 30, 40, 50, 60};                                                  \
    T old[4], now[6];                                                                              \
    shmemx_##name##_add_nb(&words[0], 5, next, NULL);                                              \
    shmemx_inc_nb(&words[1], next, NULL);                                                          \
    shmemx_##name##_fadd_nb(&old[0], &words[2], 5, next, NULL);                                    \
    shmemx_finc_nb(&old[1], &words[3], next, NULL);                                                \
    shmemx_##name##_swap_nb(&old[2], &words[4], 7, next, NULL);                                    \
    shmemx_cswap_nb(&old[3], &words[5], 60, 8, next, NULL);                                        \
    shmemx_thread_quiet();                                                                         \
    shmem_get(now, words, 6, next);                                                                \
    CHECK(memcmp(old, (T[]){30, 40, 50, 60}, sizeof old) == 0);                                    \
    CHECK(memcmp(now, (T[]){15, 21, 35, 41, 7, 8}, sizeof now) == 0);                              \
  } while (0)

static void local_completion(void) {
  enum { count = 1 << 17 };
  static long rows[2][count], source[count];
  for (int row = 0; row < 2; ++row) {
    for (int i = 0; i < count; ++i)
      source[i] = row + i;
    shmem_long_put_nbi(rows[row], source, count, next);
    shmemx_local_complete();
  }
  shmem_barrier_all();
  for (int i = 0; i < count; ++i)
    CHECK(rows[0][i] == i && rows[1][i] == i + 1);
}

static void fixed_widths(void) {
  static int16_t halves[2], work[SHMEM_REDUCE_MIN_WRKDATA_SIZE];
  static long sync[_SHMEM_ALLTOALL_SYNC_SIZE];
  int64_t *word = shmemx_malloc_with_hint(sizeof *word, SHMEM_HINT_ATOMICS);
  shmemx_int64_set(word, 4, next);
  shmemx_thread_fence();
  CHECK(shmemx_int64_fadd(word, 1, next) == 4);
  shmemx_int64_wait_until(word, SHMEM_CMP_EQ, 5);
  shmemx_int16_p(&halves[0], -3, next);
  shmem_barrier_all();
  shmem_int16_sum_to_all(&halves[1], &halves[0], 1, 0, 0, num_pes(), work, sync);
  CHECK(halves[1] == -3 * num_pes());
}

static void signals_with_a_context(void) {
  static uint64_t signal;
  shmem_ctx_t ctx;
  CHECK(shmem_ctx_create(0, &ctx) == 0);
  shmem_signal_set(ctx, &signal, 5, next);
  shmem_ctx_fence(ctx);
  shmem_signal_add(ctx, &signal, 2, next);
  shmem_ctx_destroy(ctx);
  shmem_signal_add(&signal, 10, next);
  shmem_signal_wait_until(&signal, SHMEM_CMP_EQ, 17);
}

int main(void) {
  shmem_init();
  me = my_pe();
  next = (me + 1) % num_pes();
  shmemx_thread_register();
  SIGNED_BITWISE(int, int);
  SIGNED_BITWISE(long, long);
  SIGNED_BITWISE(longlong, long long);
  NOT_WAITING(short, short);
  NOT_WAITING(int, int);
  NOT_WAITING(uint64, uint64_t);
  local_completion();
  fixed_widths();
  signals_with_a_context();
  shmemx_thread_unregister();
  shmem_finalize();
  printf("PE %d is done\n", me);
}
