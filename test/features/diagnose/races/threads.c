/* Races between a routine and another thread, POSIX's or C's. See races.h. */
#define _GNU_SOURCE
#include "races.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <threads.h>

static pthread_mutex_t mutexes[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

/* Runs a function on two more threads of PE 0, which are given 0 and 1. */
static void on_two_threads(void *(*run)(void *)) {
  pthread_t threads[2];
  for (long i = 0; me == 0 && i < 2; ++i)
    pthread_create(&threads[i], NULL, run, (void *)i);
  for (long i = 0; me == 0 && i < 2; ++i)
    pthread_join(threads[i], NULL);
}

static void *get_into(void *buffer) {
  shmem_long_get(buffer, &x, 1, 2); /* race */
  return NULL;
}
/* cure: Nothing orders the two threads */
RACE(load_before_join) {
  long buffer = 0;
  pthread_t thread;
  pthread_create(&thread, NULL, get_into, &buffer);
  if (right)
    pthread_join(thread, NULL);
  use(buffer); /* race */
  if (!right)
    pthread_join(thread, NULL);
}

static void *put_from(void *buffer) {
  shmem_long_put(&data[me], buffer, 1, 2); /* race */
  return NULL;
}
RACE(store_after_create) {
  long *buffer = calloc(1, sizeof(long));
  pthread_t thread;
  if (!right)
    pthread_create(&thread, NULL, put_from, buffer);
  *buffer = 1; /* race */
  if (right)
    pthread_create(&thread, NULL, put_from, buffer);
  pthread_join(thread, NULL);
  free(buffer);
}

static void *under_mutex(void *second) {
  pthread_mutex_t *mutex = &mutexes[second && !right];
  pthread_mutex_lock(mutex);
  if (second)
    y = 1; /* race */
  else
    shmem_long_put(&x, &y, 1, 2); /* race */
  pthread_mutex_unlock(mutex);
  return NULL;
}
RACE(different_mutexes) { on_two_threads(under_mutex); }

static int get_under(void *mutex) {
  mtx_lock(mutex);
  shmem_long_get(&y, &x, 1, 2); /* race */
  mtx_unlock(mutex);
  return 0;
}
RACE(c_thread_without_its_mutex) {
  mtx_t mutex;
  thrd_t thread;
  mtx_init(&mutex, mtx_plain);
  y = 1;
  thrd_create(&thread, get_under, &mutex);
  if (right)
    mtx_lock(&mutex);
  use(y); /* race */
  if (right)
    mtx_unlock(&mutex);
  thrd_join(thread, NULL);
  y = 2;
}

static pthread_rwlock_t shared_lock = PTHREAD_RWLOCK_INITIALIZER;
static void *under_shared_lock(void *second) {
  second || !right ? pthread_rwlock_rdlock(&shared_lock) : pthread_rwlock_wrlock(&shared_lock);
  if (second)
    use(y); /* race */
  else
    shmem_long_get(&y, &x, 1, 2); /* race */
  pthread_rwlock_unlock(&shared_lock);
  return NULL;
}
RACE(get_under_read_lock) { on_two_threads(under_shared_lock); }

static pthread_cond_t has_changed = PTHREAD_COND_INITIALIZER;
static void *by_condition(void *second) {
  if (!second) {
    shmem_long_get_nbi(&y, &x, 1, 2); /* race */
    if (right)
      shmem_quiet();
  }
  pthread_mutex_lock(mutexes);
  reply |= !second;
  pthread_cond_signal(&has_changed);
  while (!reply)
    pthread_cond_wait(&has_changed, mutexes);
  pthread_mutex_unlock(mutexes);
  if (second)
    use(y); /* race */
  else
    shmem_quiet();
  return NULL;
}
/* cure: may still be writing its result */
RACE(signals_before_quiet) { on_two_threads(by_condition); }

static pthread_barrier_t barrier;
static void *by_barrier(void *second) {
  if (!second)
    shmem_long_p(&x, 1, 2); /* race */
  if (right)
    pthread_barrier_wait(&barrier);
  if (second) {
    nap();
    shmem_quiet();
    use(shmem_long_g(&x, 2)); /* race */
  }
  return NULL;
}
RACE(quiet_of_unordered_thread) {
  pthread_barrier_init(&barrier, NULL, 2);
  on_two_threads(by_barrier);
}

static sem_t semaphore;
static void *by_semaphore(void *second) {
  if (second) {
    sem_wait(&semaphore);
    shmem_long_put(&x, &y, 1, 2); /* race */
    return NULL;
  }
  if (!right)
    sem_post(&semaphore);
  y = 1; /* race */
  if (right)
    sem_post(&semaphore);
  return NULL;
}
RACE(posts_too_soon) {
  sem_init(&semaphore, 0, 0);
  on_two_threads(by_semaphore);
}

static atomic_int is_ready;
static void *by_atomic(void *second) {
  if (second) {
    while (!atomic_load(&is_ready)) {
    }
    use(y); /* race */
    return NULL;
  }
  if (!right)
    atomic_store(&is_ready, 1);
  shmem_long_get(&y, &x, 1, 2); /* race */
  if (right)
    atomic_store(&is_ready, 1);
  return NULL;
}
RACE(atomic_flag_too_soon) { on_two_threads(by_atomic); }

static void *read_arrival(void *unused) {
  use(x); /* race */
  return unused;
}
RACE(barrier_on_other_thread) {
  pthread_t thread;
  if (me == 0)
    shmem_long_p(&x, 1, 2); /* race */
  if (right)
    shmem_barrier_all();
  pthread_create(&thread, NULL, read_arrival, NULL);
  if (!right)
    shmem_barrier_all();
  pthread_join(thread, NULL);
}

/* Blocks pass from one thread to the other through malloc, which is no race. */
static void *with_own_buffers(void *second) {
  for (int round = 0; round < 50; ++round) {
    long *buffer = malloc(1 << 20);
    shmem_long_get(buffer, data, LENGTH, 1);
    shmem_long_put(&result[second && right], buffer, 1, 2); /* race */
    shmem_quiet();
    buffer[0] = round;
    escape(buffer);
    free(buffer);
  }
  return NULL;
}
RACE(same_dest_from_two_threads) { on_two_threads(with_own_buffers); }
