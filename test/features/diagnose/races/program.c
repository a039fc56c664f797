/* Races between a routine and a load or store, which need -fcheck-shmem. See races.h. */
#include "races.h"

/* cure: PE 0's put is not complete at shmem_sync_all at .*; use shmem_barrier_all */
RACE(load_after_sync) {
  if (me == 0)
    shmem_long_p(&x, 1, 1); /* race */
  right ? shmem_barrier_all() : shmem_sync_all();
  nap();
  if (me == 1)
    use(x); /* race */
}

RACE(load_long_before_put) {
  if (me == 2)
    use(x); /* race */
  if (right)
    shmem_sync_all();
  nap();
  if (me == 0)
    shmem_long_p(&x, 1, 2); /* race */
}

RACE(late_initialisation) {
  if (me == 2)
    x = 0; /* race */
  if (right)
    shmem_barrier_all();
  if (me == 0)
    shmem_long_p(&x, 1, 2); /* race */
}

RACE(store_against_get) {
  if (me == 2)
    x = 7; /* race */
  if (right)
    shmem_sync_all();
  if (me == 1)
    use(shmem_long_g(&x, 2)); /* race */
}

/* cure: call shmem_fence before that */
RACE(load_after_unfenced_flag) {
  if (me == 0) {
    shmem_long_p(&x, 1, 2); /* race */
    if (right)
      shmem_fence();
    shmem_long_p(&flag, 1, 2);
  } else if (me == 2) {
    while (!shmem_long_test(&flag, SHMEM_CMP_EQ, 1)) {
    }
    use(x); /* race */
  }
}

RACE(sleep_for_wait) {
  if (me == 0) {
    shmem_long_put_signal(data, result, 4, signals, 1, SHMEM_SIGNAL_SET, 2); /* race */
    shmem_quiet();
  } else if (me == 2) {
    nap();
    while (right && shmem_signal_fetch(signals) == 0) {
    }
    use(data[3]); /* race */
  }
}

RACE(waits_for_other_signal) {
  if (me == 0) {
    shmem_long_put_signal(&x, data, 1, &signals[0], 1, SHMEM_SIGNAL_SET, 2); /* race */
    shmem_long_put_signal(&y, data, 1, &signals[1], 1, SHMEM_SIGNAL_SET, 2);
  } else if (me == 2) {
    shmem_signal_wait_until(&signals[!right], SHMEM_CMP_EQ, 1);
    use(x); /* race */
  }
}

RACE(polls_volatile_without_fence) {
  if (me == 0) {
    shmem_long_put(data, result, LENGTH, 2); /* race */
    if (right)
      shmem_fence();
    shmem_long_p(&flag, 1, 2);
  } else if (me == 2) {
#if defined(__clang__) || __GNUC__ >= 11
    while (*(volatile long *)&flag == 0) {
    }
#else /* An older gcc does not tell the checker that a load is volatile. */
    await_flag(&flag);
#endif
    escape(data);
    use(data[5]); /* race */
    flag = 0;
  }
}

/* cure: may still be reading its source */
RACE(store_to_source) {
  long source = 1;
  if (me != 0)
    return;
  shmem_long_put_nbi(&x, &source, 1, 2); /* race */
  if (right)
    shmem_quiet();
  escape(&source);
  source = me + 1; /* race */
  escape(&source);
  shmem_quiet();
}

/* cure: may still be writing its result */
RACE(load_of_unfinished_get) {
  long *buffer = calloc(LENGTH, sizeof(long));
  if (me == 0) {
    shmem_long_get_nbi(buffer, data, LENGTH, 2); /* race */
    right ? shmem_quiet() : shmem_fence();
    use(buffer[LENGTH - 1]); /* race */
  }
  shmem_quiet();
  free(buffer);
}

RACE(store_over_unfinished_fetch) {
  long fetched = 0;
  if (me != 1)
    return;
  shmem_long_atomic_fetch_nbi(&fetched, &x, 2); /* race */
  if (right)
    shmem_quiet();
  fetched = 3; /* race */
  escape(&fetched);
  shmem_quiet();
}

RACE(load_after_put_to_self) {
  if (me != 0)
    return;
  shmem_long_p(&x, 1, 0); /* race */
  if (right)
    shmem_quiet();
  use(x); /* race */
}

/* cure: An atomic does not exclude a plain access */
RACE(increment_against_atomic) {
  if (me == 0)
    shmem_long_atomic_inc(&x, 2); /* race */
  if (me == 2 && right)
    shmem_long_atomic_inc(&x, 2);
  else if (me == 2)
    ++x; /* race */
}

/* cure: The language's atomics and OpenSHMEM's */
RACE(two_kinds_of_atomic) {
  if (me == 0)
    shmem_long_atomic_inc(&x, 2); /* race */
  if (me == 2 && right)
    shmem_long_atomic_inc(&x, 2);
  else if (me == 2)
    __atomic_fetch_add(&x, 1, __ATOMIC_SEQ_CST); /* race */
}

RACE(load_outside_lock) {
  if (me == 0) {
    shmem_set_lock(&lock);
    shmem_long_p(&x, 1, 2); /* race */
    shmem_clear_lock(&lock);
  } else if (me == 2) {
    if (right)
      shmem_set_lock(&lock);
    use(x); /* race */
    if (right)
      shmem_clear_lock(&lock);
  }
}

RACE(loop_one_too_far) {
  if (me == 0)
    shmem_long_put(&data[LENGTH - 1], result, 1, 2); /* race */
  for (int i = 0; me == 2 && i < LENGTH - right; ++i)
    data[i] = i; /* race */
}

RACE(scattered_stores) {
  enum { WORDS = 1 << 16 };
  long *table = shmem_calloc(WORDS, sizeof(long));
  if (me == 0)
    use(shmem_long_g(&table[4242 + right], 2)); /* race */
  for (long i = 0; me == 2 && i < WORDS / 2; ++i)
    table[i * 7919 * 2 % WORDS] = i; /* race */
  shmem_free(table);
}

RACE(neighbouring_bytes) {
  char *bytes = (char *)&x;
  if (me == 0)
    shmem_putmem(bytes, "abc", 3, 2); /* race */
  if (me == 2)
    bytes[2 + right] = 'd'; /* race */
}

RACE(copy_of_arriving_data) {
  if (me == 0)
    shmem_long_put(data, result, LENGTH, 2); /* race */
  if (right)
    shmem_barrier_all();
  if (me == 2)
    memcpy(result, data, 2 * sizeof(long)); /* race */
}

RACE(clears_data_being_read) {
  if (me == 0)
    shmem_long_get(result, data, LENGTH, 2); /* race */
  if (right)
    shmem_sync_all();
  if (me == 2)
    memset(data, 0, sizeof data); /* race */
}

RACE(moves_into_result_of_get) {
  long buffer[LENGTH] = {0};
  if (me != 0)
    return;
  shmem_long_get_nbi(buffer, data, 4, 2);                    /* race */
  memmove(&buffer[3 + right], &buffer[8], 4 * sizeof(long)); /* race */
  shmem_quiet();
}

RACE(compares_arriving_string) {
  char *text = (char *)data;
  if (me == 0)
    shmem_putmem(text, "yes", 4, 2); /* race */
  if (right)
    shmem_barrier_all();
  if (me == 2)
    use(strcmp(text, "yes")); /* race */
}

RACE(assigns_structure) {
  static struct { long words[40]; } whole, copy;
  if (me == 0)
    shmem_long_p(&whole.words[30], 1, 2); /* race */
  if (right)
    shmem_barrier_all();
  if (me == 2)
    copy = whole; /* race */
  escape(&copy);
}

/* PEs 0 and 1 share memory, on virtual hosts too. */
RACE(store_through_pointer) {
  long *theirs = shmem_ptr(&x, 1);
  if (me == 0)
    *theirs = 1; /* race */
  if (right)
    shmem_sync_all();
  if (me == 1)
    use(x); /* race */
}

RACE(load_through_pointer) {
  const long *theirs = shmem_ptr(data, 1);
  if (me == 2)
    shmem_long_p(&data[9], 1, 1); /* race */
  if (right)
    shmem_barrier_all();
  for (int i = 0; me == 0 && i < LENGTH; ++i)
    use(theirs[i]); /* race */
}

RACE(flag_through_pointer) {
  long *their_flag = shmem_ptr(&flag, 1);
  if (me == 0) {
    shmem_long_p(&x, 1, 1); /* race */
    if (right)
      shmem_fence();
    *their_flag = 1;
  } else if (me == 1) {
    await_flag(&flag);
    use(x); /* race */
  }
}

RACE(store_after_broadcast) {
  if (me == 2)
    x = 1; /* race */
  shmem_long_broadcast(SHMEM_TEAM_WORLD, result, data, 1, right ? 2 : 1);
  if (me == 0)
    shmem_long_p(&x, 2, 2); /* race */
}

static void send_to(long *dest, int pe) { shmem_long_p(dest, 1, pe); /* race */ }
static void receive_from(long *source, int pe) {
  if (pe == me)
    use(*source); /* race */
}
RACE(through_function_pointers) {
  void (*volatile act)(long *, int) = me == 0 ? send_to : receive_from;
  if (right && me != 0)
    shmem_barrier_all();
  act(&y, 2);
  if (right && me == 0)
    shmem_barrier_all();
}

/* Only the last of many rounds lacks its barrier. */
RACE(late_in_a_long_run) {
  for (int round = 300; round-- > 0;) {
    shmem_long_p(&data[round % LENGTH], round, (me + 1) % 3); /* race */
    round > 0 || right ? shmem_barrier_all() : shmem_sync_all();
    use(data[round % LENGTH]); /* race */
    shmem_sync_all();
  }
}
