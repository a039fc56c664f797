/* Usage: bad_argument ROUTINE FAULT [NUMBER]
 * Every PE calls the routine with arguments that are valid but for the fault. */
#include "../support/scenario.h"

#include <shmem.h>
#include <stdint.h>

static long global[64], sync_array[SHMEM_SYNC_SIZE], work[SHMEM_REDUCE_MIN_WRKDATA_SIZE];
static uint64_t flag;
static const long constant[64] = {1};

static long *target = global, *local = global + 32;
static size_t count = 2;
static ptrdiff_t stride = 2;
static int pe, root, start, log_stride, set_size = 2;
static int cmp = SHMEM_CMP_EQ, sig_op = SHMEM_SIGNAL_SET;
static shmem_ctx_t ctx;
static shmem_team_t team;

static void spoil(const char *fault, long number, long *on_stack) {
#define FAULT(name, action)                                                                        \
  if (is(fault, name)) {                                                                           \
    action;                                                                                        \
    return;                                                                                        \
  }
  FAULT("none", )
  FAULT("before_init", )
  FAULT("after_finalize", shmem_finalize())
  FAULT("pe", pe = number)
  FAULT("stack", target = on_stack)
  FAULT("malloc", target = calloc(64, sizeof(long)))
  FAULT("null", target = NULL)
  FAULT("constant", target = (long *)constant)
  FAULT("library", target = (long *)stdin)
  FAULT("null_local", local = NULL)
  FAULT("count", count = number)
  FAULT("heap_count", target = local = shmem_calloc(64, sizeof(long)); count = number)
  FAULT("stride", stride = number)
  FAULT("root", root = number)
  FAULT("start", start = number)
  FAULT("log_stride", log_stride = number)
  FAULT("set_size", set_size = number)
  FAULT("cmp", cmp = number)
  FAULT("sig_op", sig_op = number)
  FAULT("invalid_team", team = SHMEM_TEAM_INVALID)
  FAULT("invalid_ctx", ctx = SHMEM_CTX_INVALID)
  FAULT("destroyed_ctx", shmem_ctx_create(0, &ctx); shmem_ctx_destroy(ctx))

  shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, NULL, 0, &team);
  shmem_team_create_ctx(team, 0, &ctx);
  FAULT("destroyed_team", shmem_team_destroy(team))
  FAULT("earlier_init", shmem_finalize(); shmem_init())
  reject(fault);
}

static void call(const char *routine) {
  size_t indices[2];
  long bounds[2] = {0};
#define CALL(name, ...)                                                                            \
  if (is(routine, #name)) {                                                                        \
    (void)name(__VA_ARGS__);                                                                       \
    return;                                                                                        \
  }
  CALL(shmem_long_p, target, 1, pe)
  CALL(shmem_long_g, target, pe)
  CALL(shmem_long_put, target, local, count, pe)
  CALL(shmem_long_get, local, target, count, pe)
  CALL(shmem_put128_nbi, target, local, count, pe)
  CALL(shmem_getmem_nbi, local, target, count, pe)
  CALL(shmem_long_iput, target, local, stride, 1, count, pe)
  CALL(shmem_long_iget, local, target, 1, stride, count, pe)
  CALL(shmem_long_ibput, target, local, stride, 2, 2, count, pe)
  CALL(shmem_long_ibget, local, target, 2, stride, 2, count, pe)
  CALL(shmem_long_put_signal, target, local, count, &flag, 1, sig_op, pe)
  CALL(shmem_putmem_signal_nbi, global, local, 8, (uint64_t *)target, 1, sig_op, pe)
  CALL(shmem_signal_add, (uint64_t *)target, 1, pe)
  CALL(shmem_signal_fetch, (uint64_t *)target)
  CALL(shmem_long_atomic_add, target, 1, pe)
  CALL(shmem_long_atomic_fetch, target, pe)
  CALL(shmem_long_atomic_compare_swap, target, 0, 1, pe)
  CALL(shmem_long_atomic_fetch_add_nbi, local, target, 1, pe)
  CALL(shmem_ctx_long_p, ctx, target, 1, pe)
  CALL(shmem_ctx_long_atomic_inc, ctx, target, pe)
  CALL(shmem_long_wait_until, target, cmp, 0)
  CALL(shmem_long_test, target, cmp, 0)
  CALL(shmem_long_wait_until_any, target, count, NULL, cmp, 0)
  CALL(shmem_long_test_some_vector, target, count, indices, NULL, cmp, bounds)
  CALL(shmem_signal_wait_until, (uint64_t *)target, cmp, 0)
  CALL(shmem_test_lock, target)
  CALL(shmem_clear_lock, target)
  CALL(shmem_fence, )
  CALL(shmem_quiet, )
  CALL(shmem_pe_quiet, &pe, 1)
  CALL(shmem_ctx_quiet, ctx)
  CALL(shmem_ctx_fence, ctx)
  CALL(shmem_ctx_create, 0, &ctx)
  CALL(shmem_ctx_destroy, ctx)
  CALL(shmem_my_pe, )
  CALL(shmem_n_pes, )
  CALL(shmem_finalize, )
  CALL(shmem_malloc, count)
  CALL(shmem_free, target)
  CALL(shmem_ptr, target, pe)
  CALL(shmem_barrier_all, )
  CALL(shmem_team_sync, team)
  CALL(shmem_team_n_pes, team)
  CALL(shmem_team_destroy, team)
  CALL(shmem_long_broadcast, team, target, local, count, root)
  CALL(shmem_long_collect, team, target, local, count)
  CALL(shmem_long_fcollect, team, target, local, count)
  CALL(shmem_long_alltoall, team, target, local, count)
  CALL(shmem_long_alltoalls, team, target, local, stride, 1, count)
  CALL(shmem_long_sum_reduce, team, target, local, count)
  CALL(shmem_long_sum_inscan, team, target, local, count)
  CALL(shmem_barrier, start, log_stride, set_size, sync_array)
  CALL(shmem_broadcast64, target, local, count, root, start, log_stride, set_size, sync_array)
  CALL(shmem_long_sum_to_all, target, local, count, start, log_stride, set_size, work, sync_array)
  reject(routine);
}

int main(int argc, char **argv) {
  long on_stack[64] = {0};
  ctx = SHMEM_CTX_DEFAULT;
  team = SHMEM_TEAM_WORLD;
  if (!is(argv[2], "before_init"))
    shmem_init();
  spoil(argv[2], argc > 3 ? strtol(argv[3], NULL, 0) : 0, on_stack);
  call(argv[1]);
  shmem_finalize();
  return 0;
}
