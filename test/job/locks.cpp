// Distributed locks.
#include "support/memory.hpp"

#include <algorithm>
#include <sched.h>

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Locks);

constexpr int rounds = 25;

// Loses counts unless the lock excludes others and its release completes the put.
void increment_unsafely(long *counter) {
  shmem_long_p(counter, shmem_long_g(counter, last_pe()) + 1, last_pe());
}

TEST_P(Locks, ExcludeOtherPes) {
  long *lock = variable(0L), *counter = variable(0L);
  for (int round = 0; round < rounds; round++) {
    shmem_set_lock(lock);
    increment_unsafely(counter);
    shmem_clear_lock(lock);
  }
  shmem_sync_all();
  EXPECT_EQ(shmem_long_g(counter, last_pe()), rounds * n_pes());
}

TEST_P(Locks, TestAndSetContendForOneLock) {
  long *lock = variable(0L), *counter = variable(0L);
  for (int round = 0; round < rounds; round++) {
    if ((round + me()) % 2 == 0)
      shmem_set_lock(lock);
    else
      while (shmem_test_lock(lock) != 0)
        sched_yield();
    increment_unsafely(counter);
    shmem_clear_lock(lock);
  }
  shmem_sync_all();
  EXPECT_EQ(shmem_long_g(counter, last_pe()), rounds * n_pes());
}

TEST_P(Locks, TestSucceedsOnlyWhenTheLockIsFree) {
  long *lock = variable(0L);
  for (int holder = 0; holder < n_pes(); holder++) {
    if (me() == holder) {
      ASSERT_EQ(shmem_test_lock(lock), 0);
    }
    shmem_sync_all();
    if (me() != holder) {
      ASSERT_EQ(shmem_test_lock(lock), 1);
    }
    shmem_sync_all();
    if (me() == holder)
      shmem_clear_lock(lock);
    shmem_barrier_all();
  }
}

TEST_P(Locks, NeighbouringLocksAreIndependent) {
  constexpr int each = 10;
  long *locks = take<long>(each * n_pes());
  std::fill_n(locks, each * n_pes(), 0);
  shmem_barrier_all();
  for (int i = 0; i < each; i++)
    shmem_set_lock(&locks[i * n_pes() + me()]);
  shmem_barrier_all();
  for (int i = 0; i < each; i++)
    shmem_clear_lock(&locks[i * n_pes() + me()]);
  shmem_barrier_all();
  for (int i = 0; i < each; i++) {
    long *lock = &locks[i * n_pes() + next_pe()];
    ASSERT_EQ(shmem_test_lock(lock), 0);
    shmem_clear_lock(lock);
  }
}

} // namespace
} // namespace job
