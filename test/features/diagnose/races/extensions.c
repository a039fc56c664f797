/* Races that involve Weft's extensions, with -fcheck-shmem. See races.h. */
#include "races.h"

static void wait_for(shmemx_request_t request) { shmemx_request_wait(&request, NULL); }

/* cure: wait for its request */
RACE(load_before_request_is_complete) {
  long value = 0;
  if (me != 0)
    return;
  shmemx_request_t request = shmemx_long_request_get(&value, &x, 1, 2); /* race */
  if (right)
    shmemx_request_wait(&request, NULL);
  use(value); /* race */
  wait_for(request);
}

/* cure: wait for its request */
RACE(result_of_started_reduction) {
  shmemx_request_t request =
      shmemx_long_request_sum_reduce(SHMEM_TEAM_WORLD, result, data, 4); /* race */
  if (right)
    shmemx_request_wait(&request, NULL);
  use(result[3]); /* race */
  wait_for(request);
}

RACE(started_barrier_is_not_over) {
  if (me == 0)
    shmem_long_p(&x, 1, 2); /* race */
  shmemx_request_t request = shmemx_request_barrier(SHMEM_TEAM_WORLD);
  if (right)
    shmemx_request_wait(&request, NULL);
  use(x); /* race */
  wait_for(request);
}

RACE(message_before_quiet) {
  char word = 0;
  if (me == 0) {
    shmem_long_p(&x, 1, 2); /* race */
    if (right)
      shmem_quiet();
    shmemx_send(&word, 1, 2);
  } else if (me == 2) {
    shmemx_recv(&word, 1, SHMEMX_ANY_PE, NULL);
    use(x); /* race */
  }
}

RACE(buffer_of_started_receive) {
  long value = 0;
  if (me == 0) {
    shmemx_send(&value, sizeof value, 2);
  } else if (me == 2) {
    shmemx_request_t request = shmemx_request_recv(&value, sizeof value, 0); /* race */
    if (right)
      shmemx_request_wait(&request, NULL);
    use(value); /* race */
    wait_for(request);
  }
}

RACE(buffer_of_started_send) {
  if (me == 0) {
    shmemx_request_t request = shmemx_request_send(data, sizeof data, 2); /* race */
    if (right)
      shmemx_request_wait(&request, NULL);
    data[1] = 1; /* race */
    wait_for(request);
  } else if (me == 2) {
    shmemx_recv(result, sizeof data, 0, NULL);
  }
}

RACE(notice_covers_its_own_data) {
  if (me == 0) {
    shmem_long_p(&x, 1, 2); /* race */
    if (right)
      shmem_fence();
    shmemx_long_put_notify(data, result, 4, 7, 2);
  } else if (me == 2) {
    shmemx_notify_wait(NULL, NULL);
    use(data[3]);
    use(x); /* race */
  }
}

RACE(store_before_notice_of_get) {
  if (me == 0) {
    shmemx_long_get_notify(result, data, 4, 8, 2); /* race */
  } else if (me == 2) {
    if (right)
      shmemx_notify_wait(NULL, NULL);
    data[2] = 1; /* race */
    if (!right)
      shmemx_notify_wait(NULL, NULL);
  }
}

static void read_x(const void *payload, size_t size, int pe, void *argument) {
  (void)payload, (void)size, (void)pe, (void)argument;
  use(x); /* race */
}
RACE(call_before_quiet) {
  const int handler = shmemx_call_register(read_x, NULL);
  if (me == 0) {
    shmem_long_p(&x, 1, 2); /* race */
    if (right)
      shmem_quiet();
    shmemx_call(handler, NULL, 0, 2);
    while (shmem_long_atomic_fetch(&reply, 2) == 0)
      shmemx_call_poll();
  } else if (me == 2) {
    while (shmemx_call_poll() == 0) {
    }
    raise_flag(&reply, 2);
  }
  shmemx_call_barrier();
}

RACE(scatter_against_gather) {
  const size_t indices[] = {1, me == 0 || !right ? 5 : 6};
  const int pes[] = {me, 2};
  if (me == 0)
    shmemx_long_scatter(data, result, indices, pes, 2); /* race */
  if (me == 1)
    shmemx_long_gather(result, data, indices, pes, 2); /* race */
}

/* PE 1 passes PE 0's data on to PE 2, as soon as it has come. */
RACE(triggered_put_without_wait) {
  if (me == 0) {
    shmem_long_put_signal(data, result, 4, signals, 1, SHMEM_SIGNAL_SET, 1);
  } else if (me == 1) {
    wait_for(shmemx_long_put_signal_when(data, data, 4, signals, 1, SHMEM_SIGNAL_SET, 2, /* race */
                                         signals, 1));
  } else {
    if (right)
      shmem_signal_wait_until(signals, SHMEM_CMP_EQ, 1);
    use(data[0]); /* race */
  }
}

/* cure: raise the trigger later */
RACE(source_filled_after_firing) {
  if (me != 0)
    return;
  shmemx_request_t request = shmemx_long_put_when(result, data, 4, 2, signals, 1); /* race */
  if (!right)
    shmem_signal_set(signals, 1, me);
  data[1] = 1; /* race */
  if (right)
    shmem_signal_set(signals, 1, me);
  wait_for(request);
}

RACE(trigger_raised_by_a_store) {
  if (me != 0)
    return;
  shmemx_request_t request = shmemx_long_put_when(result, data, 4, 2, signals, 1); /* race */
  shmem_long_get(data, flags, 4, 1);
  data[1] = 1;
  escape(data);
  if (!right)
    shmem_long_p(result, 1, 2); /* race */
  signals[0] = 1;
  escape(signals);
  wait_for(request);
}

/* A barrier between the arming and the firing neither completes the put nor hides what it knows. */
RACE(barrier_before_firing) {
  shmemx_request_t request = SHMEMX_REQUEST_NULL;
  if (me == 1)
    request = shmemx_long_put_signal_when(data, data, 4, signals, 1, SHMEM_SIGNAL_SET, /* race */
                                          2, signals, 1);
  shmem_barrier_all();
  if (me == 0) {
    y = 1;
    shmem_long_put_signal(data, result, 4, signals, 1, SHMEM_SIGNAL_SET, 1);
  } else if (me == 2) {
    if (!right)
      use(data[0]); /* race */
    shmem_signal_wait_until(signals, SHMEM_CMP_EQ, 1);
    use(data[1] + shmem_long_g(&y, 0));
  }
  wait_for(request);
}

RACE(scatter_names_an_element_twice) {
  const size_t indices[] = {3, 3, 3, 3};
  const int pes[] = {2, 1, 2, 2};
  const long values[] = {7, 8, 7, right ? 7 : 9};
  if (me == 0)
    shmemx_long_scatter(data, values, indices, pes, 4); /* race */
}

RACE(put_into_source_of_exchange) {
  const void *const sources[] = {data, data, data};
  const size_t sizes[] = {8, 8, 8};
  size_t received[3];
  if (me == 0)
    shmem_long_p(data, 1, 2); /* race */
  if (right)
    shmem_barrier_all();
  free(shmemx_exchange(SHMEM_TEAM_WORLD, sources, sizes, received)); /* race */
}

RACE(block_of_a_team) {
  long *block = shmemx_team_malloc(SHMEM_TEAM_WORLD, 64);
  if (me == 0)
    shmem_long_p(block, 1, 2); /* race */
  if (right)
    shmem_barrier_all();
  if (me == 2)
    use(*block); /* race */
  shmemx_team_free(SHMEM_TEAM_WORLD, block);
}

RACE(source_of_started_file_write) {
  shmemx_file_t file;
  shmemx_file_open(SHMEM_TEAM_WORLD, "written", SHMEMX_FILE_REPLACE, NULL, 0, &file);
  shmemx_request_t request =
      shmemx_file_request_write(file, me * sizeof data, data, sizeof data); /* race */
  if (right)
    shmemx_request_wait(&request, NULL);
  data[0] = 1; /* race */
  wait_for(request);
  shmemx_file_close(&file);
}
