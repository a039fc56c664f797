/* The C11 half of generics.cpp. */
void report_failed_check(const char *file, int line, const char *condition);

#define CHECK(condition)                                                                           \
  ((condition) ? (void)0 : report_failed_check(__FILE__, __LINE__, #condition))
#include "generic_calls.h"

void call_c11_generics(shmem_ctx_t context, int pe_in_context, shmem_team_t pair) {
  call_every_generic(context, pe_in_context, pair);
}

/* The commas in a compound literal split it into several arguments of a macro. */
void call_with_c11_habits(int pe) {
  static int64_t words[3];
  static long sync[SHMEM_SYNC_SIZE];
  shmem_put(words, (int64_t[]){1, 2, 3}, 3, pe);
  shmem_quiet();
  shmem_sync(0, 0, shmem_n_pes(), sync);
  CHECK(words[2] == 3);
  CHECK(shmem_test_any_vector(words, 3, (int[]){1, 0, 0}, SHMEM_CMP_EQ, (int64_t[]){1, 2, 0}) == 1);
  CHECK(shmem_sync(SHMEM_TEAM_WORLD) == 0);

  shmem_put(SHMEM_CTX_DEFAULT, words, (int64_t[]){4, 5, 6}, 3, pe);
  shmem_barrier_all();
  CHECK(words[2] == 6);

  /* The old functions that share their names with macros. */
  CHECK((shmem_swap)(&sync[0], 7, shmem_my_pe()) == SHMEM_SYNC_VALUE);
  (shmem_wait_until)(&sync[0], SHMEM_CMP_EQ, 7);
}
