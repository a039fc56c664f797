/* Generic names in C11, on the types and contexts that ported programs give them. */
#include "../support/scenario.h"

#include <pshmemx.h>
#include <shmem-compat.h>

static int next;

#define SIGNED_BITWISE(T)                                                                          \
  do {                                                                                             \
    static T word = -16;                                                                           \
    CHECK(shmem_atomic_fetch_or(&word, 3, next) == -16);                                           \
    CHECK(shmem_atomic_fetch_xor(SHMEM_CTX_DEFAULT, &word, 6, next) == -13);                       \
    CHECK(shmem_atomic_fetch_and(&word, 0, next) == -11);                                          \
  } while (0)

static void not_waiting(void) {
  static short words[6] = {10, 20, 30, 40, 50, 60};
  short old[4], now[6];
  shmemx_add_nb(&words[0], 5, next, NULL);
  shmemx_inc_nb(&words[1], next, NULL);
  shmemx_fadd_nb(&old[0], &words[2], 5, next, NULL);
  shmemx_finc_nb(&old[1], &words[3], next, NULL);
  shmemx_swap_nb(&old[2], &words[4], 7, next, NULL);
  shmemx_cswap_nb(&old[3], &words[5], 60, 8, next, NULL);
  shmem_quiet();
  shmem_get(now, words, 6, next);
  CHECK(memcmp(old, (short[]){30, 40, 50, 60}, sizeof old) == 0);
  CHECK(memcmp(now, (short[]){15, 21, 35, 41, 7, 8}, sizeof now) == 0);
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
  const int me = my_pe();
  next = (me + 1) % num_pes();
  SIGNED_BITWISE(int);
  SIGNED_BITWISE(long);
  SIGNED_BITWISE(long long);
  not_waiting();
  signals_with_a_context();
  shmem_finalize();
  printf("PE %d is done\n", me);
}
