/* Races between a routine and another thread of OpenMP's. See races.h. */
#include "races.h"

#include <omp.h>

/* NOLINTBEGIN(bugprone-branch-clone): some branches differ only in their pragmas. */

/* cure: Nothing orders the two threads */
RACE(no_barrier_in_region) {
  long value = 0;
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 0)
      shmem_long_get(&value, &x, 1, 2); /* race */
    if (right) {
#pragma omp barrier
    }
    if (omp_get_thread_num() == 1)
      use(value); /* race */
  }
}

/* cure: may still be writing its result */
RACE(quiet_after_barrier) {
  long value = 0;
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 1) {
      shmem_long_get_nbi(&value, &x, 1, 2); /* race */
      if (right)
        shmem_quiet();
    }
#pragma omp barrier
    if (omp_get_thread_num() == 0)
      use(value); /* race */
  }
  shmem_quiet();
}

RACE(master_has_no_barrier) {
  if (me == 0)
    shmem_long_p(&x, 1, 2); /* race */
#pragma omp parallel num_threads(2)
  {
#pragma omp master
    shmem_barrier_all();
    if (right) {
#pragma omp barrier
    }
    use(x); /* race */
  }
}

RACE(single_without_wait) {
  long value = 0;
#pragma omp parallel num_threads(2)
  {
    if (right) {
#pragma omp single
      shmem_long_get(&value, &x, 1, 2);
    } else {
#pragma omp single nowait
      shmem_long_get(&value, &x, 1, 2); /* race */
    }
    use(value); /* race */
  }
}

RACE(two_sections) {
  long values[2] = {0};
#pragma omp parallel sections num_threads(2)
  {
#pragma omp section
    shmem_long_get(&values[right], &x, 1, 2); /* race */
#pragma omp section
    use(values[0]); /* race */
  }
  use(values[0] + values[1]);
}

RACE(loop_without_wait) {
#pragma omp parallel num_threads(2)
  {
#pragma omp for schedule(static) nowait
    for (int i = 0; i < LENGTH; ++i)
      data[i] = i; /* race */
    if (right) {
#pragma omp barrier
    }
#pragma omp master
    shmem_long_put(&result[me * LENGTH], data, LENGTH, 2); /* race */
  }
}

static void one_of_two(int turn, long *value) {
  if (turn == 0)
    shmem_long_get(value, &x, 1, 2); /* race */
  else
    use(*value); /* race */
}
RACE(loop_not_ordered) {
  long value = 0;
#pragma omp parallel for ordered schedule(static, 1) num_threads(2)
  for (int turn = 0; turn < 2; ++turn) {
    if (!right) {
      one_of_two(turn, &value);
    } else {
#pragma omp ordered
      one_of_two(turn, &value);
    }
  }
}

static void add_remotely(long *value) { shmem_long_get(value, &x, 1, 2); /* race */ }
RACE(different_critical_sections) {
  long value = 0;
#pragma omp parallel num_threads(2)
  {
    if (right || omp_get_thread_num() == 0) {
#pragma omp critical(one)
      add_remotely(&value);
    } else {
#pragma omp critical
      add_remotely(&value);
    }
  }
}

RACE(different_openmp_locks) {
  long value = 0;
  omp_lock_t locks[2];
  omp_init_lock(&locks[0]);
  omp_init_lock(&locks[1]);
#pragma omp parallel num_threads(2)
  {
    omp_lock_t *own = &locks[right ? 0 : omp_get_thread_num()];
    omp_set_lock(own);
    shmem_long_get(&value, &x, 1, 2); /* race */
    omp_unset_lock(own);
  }
}

RACE(no_taskwait) {
  long value = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task shared(value)
    shmem_long_get(&value, &x, 1, 2); /* race */
    if (right) {
#pragma omp taskwait
    }
    use(value); /* race */
  }
}

RACE(taskwait_for_grandchild) {
  long value = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp taskgroup
    {
#pragma omp task shared(value)
#pragma omp task shared(value)
      shmem_long_get(&value, &x, 1, 2); /* race */
#pragma omp taskwait
      if (!right)
        use(value); /* race */
    }
    use(value);
  }
}

RACE(wrong_dependence) {
  long values[2] = {0};
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task shared(values) depend(out : values[0])
    shmem_long_get(values, &x, 1, 2); /* race */
#pragma omp task shared(values) depend(in : values[!right]) if (0)
    use(values[0]); /* race */
  }
}

/* Reductions, task loops and the tasks' own copies give or need order too. */
RACE(taskloop_without_group) {
  long sum = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum) num_threads(6)
  for (int i = 0; i < 12; ++i)
    shmem_long_get(&sum, &x, 1, 2);
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp taskloop firstprivate(sum) grainsize(1)
    for (int i = 0; i < 100; ++i) {
      shmem_long_get(&sum, &x, 1, 2);
      if (i < LENGTH)
        shmem_long_get(&data[i], &x, 1, 2);
    }
    use(data[0] + data[LENGTH - 1]);
#pragma omp taskloop nogroup num_tasks(1)
    for (int i = 0; i < 1; ++i)
      shmem_long_get(&y, &x, 1, 2); /* race */
    if (!right)
      use(y); /* race */
  }
  use(y);
}

/* The other thread sleeps, so this one runs every task. That orders none of them, unless they use
 * memory that is the thread's own. */
static _Thread_local long own_word, *own_block;
static void fill(long *scratch) {
  shmem_long_get(scratch, &x, 1, 2);
  use(*scratch);
}
RACE(tasks_on_one_thread) {
  long value = 0, by_number[2], blocks[2];
#pragma omp parallel num_threads(2)
  {
    own_block = &blocks[omp_get_thread_num()];
    if (omp_get_thread_num() == 1)
      nap();
#pragma omp master
    {
      for (int i = 0; i < 20; ++i) {
#pragma omp task
        fill(&(long){0});
#pragma omp task
        fill(&own_word);
#pragma omp task
        fill(own_block);
#pragma omp task
        fill(&by_number[omp_get_thread_num()]);
      }
#pragma omp task if (0)
      fill(&value);
      fill(&value);
#pragma omp taskwait
#pragma omp task if (!right)
      shmem_long_get(&value, &x, 1, 2); /* race */
#pragma omp task
      use(value); /* race */
#pragma omp taskwait
    }
  }
}
/* NOLINTEND(bugprone-branch-clone) */
