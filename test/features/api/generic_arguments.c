/* Awkward arguments to the C11 generics. Each comment names the routine that must be chosen. */
#include <shmem.h>

static int ints[4];
static int64_t wide;
static double reals[4];
static volatile int flags[2];
static long work[SHMEM_SYNC_SIZE];
static struct { short *buffer; } box, *boxed = &box;

int main(void) {
  shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
  void *untyped = ints;
  int one = 1;
  shmem_p(&wide, 1, 0);                                          /* shmem_long_p */
  shmem_atomic_add(ctx, &wide, 1, 0);                            /* shmem_ctx_long_atomic_add */
  shmem_atomic_or(&wide, 1, 0);                                  /* shmem_int64_atomic_or */
  shmem_g((const double *)reals, 0);                             /* shmem_double_g */
  shmem_g(ctx, reals, 0);                                        /* shmem_ctx_double_g */
  shmem_put(ints, (int[]){1}, 1, 0);                             /* shmem_int_put */
  shmem_put(ints, (int[]){1, 2}, 2, 0);                          /* shmem_int_put */
  shmem_put(reals, (double[]){1.5, 2, 3}, 3, one ^ 1);           /* shmem_double_put */
  shmem_put(ints, (int *)untyped, one << 1, 0);                  /* shmem_int_put */
  shmem_iput(ints, (int[]){1, 2}, 2, 1, 2, 0);                   /* shmem_int_iput */
  shmem_ibput(ints, (int[]){1, 2, 3, 4}, 2, 2, 2, 2, 0);         /* shmem_int_ibput */
  shmem_put(ctx, ints + 1, (int[]){1, 2, 3}, 3, 0);              /* shmem_ctx_int_put */
  shmem_put(ctx, ints, untyped, 1, 0);                           /* shmem_ctx_int_put */
  shmem_put(ctx, (int *)untyped, &one, 1, 0);                    /* shmem_ctx_int_put */
  shmem_put_nbi(ctx, (boxed)->buffer, untyped, 1, 0);            /* shmem_ctx_short_put_nbi */
  shmem_iput(ctx, (ints), ints, 1, 1, 1, 0);                     /* shmem_ctx_int_iput */
  shmem_ibput(ctx, (ints), ints, 1, 1, 1, 1, 0);                 /* shmem_ctx_int_ibput */
  shmem_wait_until(flags, SHMEM_CMP_EQ, 0);                      /* shmem_int_wait_until */
  shmem_test_all(flags, 2, (int[]){0, 1}, SHMEM_CMP_EQ, 0);      /* shmem_int_test_all */
  shmem_int_test_any(flags, 2, (int[]){0, 1}, SHMEM_CMP_EQ, 0);  /* shmem_int_test_any */
  shmem_sum_reduce(SHMEM_TEAM_WORLD, ints, (int[]){1, 2, 3}, 3); /* shmem_int_sum_reduce */
  shmem_sync(SHMEM_TEAM_WORLD);                                  /* shmem_team_sync */
  shmem_sync(0, 0, 1, work);                                     /* shmem_sync */
  return 0;
}
