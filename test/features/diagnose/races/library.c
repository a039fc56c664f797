/* Races between two routines of the standard, which are found without a rebuild. See races.h. */
#include "races.h"

/* cure: with an atomic */
RACE(lost_update) {
  if (right)
    shmem_long_atomic_inc(&x, 0);
  else
    shmem_long_p(&x, shmem_long_g(&x, 0) + 1, 0); /* race */
}

/* cure: PE 0's put is not complete at shmem_sync_all at .*; use shmem_barrier_all */
RACE(sync_for_barrier) {
  if (me == 0)
    shmem_long_p(&x, 1, 1); /* race */
  right ? shmem_barrier_all() : shmem_sync_all();
  nap();
  if (me == 1)
    use(shmem_long_g(&x, 1)); /* race */
}

/* cure: call shmem_quiet before that, since a fence orders only */
RACE(fence_for_third_pe) {
  if (me == 0) {
    shmem_long_p(&x, 1, 2); /* race */
    right ? shmem_quiet() : shmem_fence();
    shmem_long_p(&flag, 1, 1);
  } else if (me == 1) {
    await_flag(&flag);
    use(shmem_long_g(&x, 2)); /* race */
  }
}

/* cure: call shmem_fence before that */
RACE(flag_without_fence) {
  if (me == 0) {
    shmem_long_put(data, result, LENGTH, 2); /* race */
    if (right)
      shmem_fence();
    shmem_long_p(&flag, 1, 2);
  } else if (me == 2) {
    await_flag(&flag);
    shmem_long_put(result, data, LENGTH, 1); /* race */
  }
}

/* cure: Nothing orders them */
RACE(two_writers) {
  if (me == 0)
    shmem_long_put(data, result, 9, 1); /* race */
  if (me == 2)
    shmem_long_put(&data[8 + right], result, 4, 1); /* race */
}

RACE(put_against_get) {
  if (me == 0)
    shmem_long_p(&x, 1, 2); /* race */
  if (right)
    shmem_barrier_all();
  if (me == 1)
    use(shmem_long_g(&x, 2)); /* race */
}

/* cure: may arrive after the later one; call shmem_fence between */
RACE(two_puts_of_one_pe) {
  if (me != 0)
    return;
  shmem_long_put(data, result, 4, 2); /* race */
  if (right)
    shmem_fence();
  shmem_long_put(data, result, 4, 2); /* race */
}

/* cure: a fence would not do; call shmem_quiet between */
RACE(get_after_fence) {
  if (me != 0)
    return;
  shmem_long_p(&x, 1, 2); /* race */
  right ? shmem_quiet() : shmem_fence();
  use(shmem_long_g(&x, 2)); /* race */
}

RACE(fence_after_non_blocking_get) {
  if (me != 0)
    return;
  shmem_long_get_nbi(&y, &x, 1, 2); /* race */
  right ? shmem_quiet() : shmem_fence();
  shmem_long_p(&x, 1, 2); /* race */
}

/* cure: shmem_ctx_quiet on its context */
RACE(barrier_for_other_context) {
  shmem_ctx_t context;
  shmem_ctx_create(0, &context);
  if (me == 0)
    shmem_ctx_long_p(context, &x, 1, 2); /* race */
  if (right)
    shmem_ctx_quiet(context);
  shmem_barrier_all();
  if (me == 1)
    use(shmem_long_g(&x, 2)); /* race */
  shmem_ctx_destroy(context);
}

RACE(fence_of_other_context) {
  shmem_ctx_t context;
  shmem_ctx_create(0, &context);
  if (me == 0) {
    shmem_ctx_long_put(context, data, result, 4, 2); /* race */
    shmem_ctx_fence(context);
    shmem_ctx_long_put(right ? context : SHMEM_CTX_DEFAULT, data, result, 4, 2); /* race */
  }
  shmem_ctx_destroy(context);
}

RACE(quiet_toward_other_pe) {
  if (me != 0)
    return;
  const int pe = right ? 2 : 1;
  shmem_long_p(&x, 1, 2); /* race */
  shmem_pe_quiet(&pe, 1);
  use(shmem_long_g(&x, 2)); /* race */
}

RACE(different_locks) {
  long *own = me == 0 || right ? &lock : &other_lock;
  if (me == 1)
    return;
  shmem_set_lock(own);
  if (me == 0)
    shmem_long_p(&x, 1, 1); /* race */
  else
    use(shmem_long_g(&x, 1)); /* race */
  shmem_clear_lock(own);
}

RACE(put_after_unlock) {
  if (me == 0) {
    while (shmem_test_lock(&lock) != 0) {
    }
    if (!right)
      shmem_clear_lock(&lock);
    shmem_long_p(&x, 1, 1); /* race */
    if (right)
      shmem_clear_lock(&lock);
  } else if (me == 2) {
    shmem_set_lock(&lock);
    if (!right)
      shmem_clear_lock(&lock);
    use(shmem_long_g(&x, 1)); /* race */
    if (right)
      shmem_clear_lock(&lock);
  }
}

RACE(signal_covers_its_own_data) {
  if (me == 0) {
    shmem_long_put(data, result, 4, 2); /* race */
    if (right)
      shmem_fence();
    shmem_long_put_signal(&data[4], result, 4, signals, 1, SHMEM_SIGNAL_SET, 2);
  } else if (me == 2) {
    shmem_signal_wait_until(signals, SHMEM_CMP_EQ, 1);
    shmem_long_get(result, data, 8, 2); /* race */
  }
}

RACE(signalled_data_on_third_pe) {
  if (me == 0) {
    shmem_long_put_signal_nbi(data, result, 4, signals, 1, SHMEM_SIGNAL_ADD, 2); /* race */
  } else if (me == 1) {
    while (right && shmem_uint64_atomic_fetch(signals, 2) == 0) {
    }
    shmem_long_get(result, data, 4, 2); /* race */
  }
}

RACE(no_reply_before_next_message) {
  if (me == 0) {
    shmem_long_put_signal(data, result, LENGTH, signals, 1, SHMEM_SIGNAL_SET, 2);
    shmem_fence();
    if (right)
      await_flag(&reply);
    shmem_long_put(data, result, LENGTH, 2); /* race */
  } else if (me == 2) {
    shmem_signal_wait_until(signals, SHMEM_CMP_EQ, 1);
    shmem_long_get(result, data, LENGTH, 2); /* race */
    if (right)
      raise_flag(&reply, 0);
  }
}

RACE(waits_for_any_of_two) {
  if (me == 0) {
    shmem_long_p(&x, 1, 2); /* race */
    shmem_fence();
    raise_flag(&flag, 1);
    if (!right) /* So that this flag is never the one that is seen. */
      await_flag(&reply);
    raise_flag(&flags[0], 2);
  } else if (me == 1) {
    await_flag(&flag);
    raise_flag(&flags[1], 2);
  } else {
    if (right)
      shmem_long_wait_until_all(flags, 2, NULL, SHMEM_CMP_EQ, 1);
    else
      shmem_long_wait_until_any(flags, 2, NULL, SHMEM_CMP_EQ, 1);
    use(shmem_long_g(&x, 2)); /* race */
    raise_flag(&reply, 0);
  }
}

RACE(overlapping_strides) {
  if (me == 0)
    shmem_long_iput(data, result, 2, 1, 8, 2); /* race */
  if (me == 1)
    shmem_long_iget(result, &data[1], 1, right ? 2 : 3, 5, 2); /* race */
}

RACE(overlapping_blocks) {
  if (me == 0)
    shmem_long_ibput(data, result, 4, 2, 2 + !right, 4, 2); /* race */
  if (me == 1)
    shmem_long_ibput(&data[2], result, 4, 2, 2, 4, 2); /* race */
}

/* cure: may still be writing its result; call shmem_quiet first */
RACE(forwards_unfinished_get) {
  long buffer[4] = {0};
  if (me != 0)
    return;
  shmem_long_get_nbi(buffer, data, 4, 1); /* race */
  if (right)
    shmem_quiet();
  shmem_long_put(data, buffer, 4, 2); /* race */
  shmem_quiet();
}

RACE(two_gets_into_one_buffer) {
  long buffer[4];
  if (me != 0)
    return;
  shmem_long_get_nbi(buffer, data, 2, 1);             /* race */
  shmem_long_get_nbi(&buffer[1 + right], data, 2, 2); /* race */
  shmem_quiet();
}

/* cure: may still be reading its source */
RACE(get_into_source) {
  long buffer[4] = {0};
  if (me != 0)
    return;
  shmem_long_put_nbi(data, buffer, 4, 1); /* race */
  if (right)
    shmem_quiet();
  shmem_long_get(buffer, data, 4, 2); /* race */
  shmem_quiet();
}

RACE(forwards_unfinished_fetch) {
  long fetched = 0;
  if (me != 0)
    return;
  shmem_long_atomic_fetch_inc_nbi(&fetched, &x, 1); /* race */
  if (right)
    shmem_quiet();
  shmem_long_put(&y, &fetched, 1, 2); /* race */
  shmem_quiet();
}

RACE(put_into_others_source) {
  if (me == 0)
    shmem_long_put(result, data, 4, 1); /* race */
  if (right)
    shmem_sync_all();
  if (me == 2)
    shmem_long_put(data, result, 4, 0); /* race */
}

/* cure: An atomic does not exclude a plain access */
RACE(atomic_against_put) {
  if (me == 0)
    shmem_long_atomic_add(&x, 1, 2); /* race */
  if (me == 1 && right)
    shmem_long_atomic_set(&x, 5, 2);
  else if (me == 1)
    shmem_long_p(&x, 5, 2); /* race */
}

RACE(atomic_against_get) {
  if (me == 0)
    use(shmem_long_atomic_compare_swap(&x, 0, 1, 1)); /* race */
  if (me == 2)
    use(right ? shmem_long_atomic_fetch(&x, 1) : shmem_long_g(&x, 1)); /* race */
}

/* cure: different types or sizes */
RACE(atomics_of_two_sizes) {
  if (me == 0)
    shmem_long_atomic_inc(&x, 2); /* race */
  if (me == 1)
    right ? shmem_long_atomic_inc(&x, 2) : shmem_int_atomic_inc((int *)&x, 2); /* race */
}

/* cure: different types or sizes */
RACE(atomics_of_two_types) {
  if (me == 0)
    shmem_double_atomic_set((double *)&x, 1, 2); /* race */
  if (me == 1 && right)
    shmem_double_atomic_set((double *)&x, 2, 2);
  else if (me == 1)
    shmem_long_atomic_set(&x, 2, 2); /* race */
}

/* cure: SHMEM_TEAM_SHARED and of SHMEM_TEAM_WORLD */
RACE(atomics_of_two_domains) {
  shmem_ctx_t context;
  shmem_team_create_ctx(right ? SHMEM_TEAM_WORLD : SHMEM_TEAM_SHARED, 0, &context);
  if (me == 0)
    shmem_ctx_long_atomic_inc(context, &x, 0); /* race */
  if (me == 2)
    shmem_long_atomic_inc(&x, 0); /* race */
  shmem_ctx_destroy(context);
}

RACE(counter_before_data) {
  if (me == 0) {
    shmem_long_p(&x, 1, 1); /* race */
    if (right)
      shmem_quiet();
    shmem_long_atomic_inc(&flag, 1);
  } else if (me == 2) {
    while (shmem_long_atomic_fetch(&flag, 1) == 0) {
    }
    use(shmem_long_g(&x, 1)); /* race */
  }
}

RACE(put_into_source_of_reduction) {
  if (me == 0)
    shmem_long_put(data, &result[LENGTH], 4, 2); /* race */
  right ? shmem_barrier_all() : shmem_quiet();
  shmem_long_sum_reduce(SHMEM_TEAM_WORLD, result, data, 4); /* race */
}

RACE(get_of_others_result) {
  shmem_long_fcollect(SHMEM_TEAM_WORLD, result, data, 2); /* race */
  if (right)
    shmem_sync_all();
  if (me == 0)
    use(shmem_long_g(result, 2)); /* race */
}

RACE(broadcast_for_barrier) {
  if (me == 1) {
    shmem_long_p(&x, 1, 2); /* race */
    shmem_quiet();
  }
  shmem_long_broadcast(SHMEM_TEAM_WORLD, result, data, 1, right ? 1 : 2);
  if (me == 0)
    use(shmem_long_g(&x, 2)); /* race */
}

RACE(gap_of_strided_alltoall) {
  if (me == 0)
    shmem_long_iput(&result[right], data, 2, 1, 2, 2);           /* race */
  shmem_long_alltoalls(SHMEM_TEAM_WORLD, result, data, 2, 1, 2); /* race */
}

RACE(sync_of_other_team) {
  shmem_team_t team;
  shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, right ? 2 : 1, 2, NULL, 0, &team);
  if (me == 0) {
    shmem_long_put(data, result, 4, 1); /* race */
    shmem_quiet();
  }
  if (team != SHMEM_TEAM_INVALID)
    shmem_team_sync(team);
  if (me == 2)
    shmem_long_get(result, data, 4, 1); /* race */
  shmem_team_destroy(team);
}

RACE(barrier_of_other_active_set) {
  static long sync[SHMEM_BARRIER_SYNC_SIZE];
  if (me == 1)
    shmem_long_put(data, result, 4, 0); /* race */
  if (me != (right ? 0 : 2))
    shmem_barrier(right, 0, 2, sync);
  if (me == 2)
    shmem_long_get(result, data, 4, 0); /* race */
}

RACE(allocation_of_nothing) {
  long *block = shmem_calloc(4, sizeof(long));
  if (me == 0)
    shmem_long_p(&block[2], 1, 2); /* race */
  void *other = shmem_malloc(right ? 8 : 0);
  if (me == 1)
    use(shmem_long_g(&block[2], 2)); /* race */
  shmem_free(other);
  shmem_free(block);
}

RACE(get_beside_fetch_of_flag) {
  if (me == 0) {
    shmem_long_p(&x, 1, 1); /* race */
    shmem_quiet();
    raise_flag(&flag, 1);
  } else if (me == 2) {
    nap();
    do {
      shmem_long_atomic_fetch_nbi(&y, &flag, 1);
      if (!right)
        shmem_long_get(data, &x, 1, 1); /* race */
      shmem_quiet();
    } while (y == 0);
    if (right)
      shmem_long_get(data, &x, 1, 1);
  }
}
