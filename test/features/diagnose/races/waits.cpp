// Races between a routine and a thread that uses one of C++20's ways to wait. See races.h.
#include "races.h"

#include <atomic>
#include <barrier>
#include <latch>
#include <semaphore>
#include <thread>

RACE(counts_down_before_quiet) {
  long value = 0;
  std::latch latch(1);
  const std::jthread thread([&] {
    shmem_get_nbi(&value, &x, 1, 2); /* race */
    if (right)
      shmem_quiet();
    latch.count_down();
    shmem_quiet();
  });
  latch.wait();
  use(value); /* race */
}

// In each of these, the nap gives the first thread time to fall asleep.
RACE(notifies_atomic_too_soon) {
  long value = 0;
  std::atomic<int> is_done = 0;
  const std::jthread thread([&] {
    nap();
    shmem_get_nbi(&value, &x, 1, 2); /* race */
    if (right)
      shmem_quiet();
    is_done = 1;
    is_done.notify_one();
    shmem_quiet();
  });
  is_done.wait(0);
  use(value); /* race */
}

RACE(arrives_before_quiet) {
  long value = 0;
  std::barrier barrier(2);
  const std::jthread thread([&] {
    nap();
    shmem_get_nbi(&value, &x, 1, 2); /* race */
    if (right)
      shmem_quiet();
    barrier.arrive_and_drop();
    shmem_quiet();
  });
  barrier.arrive_and_wait();
  use(value); /* race */
}

RACE(releases_semaphore_before_quiet) {
  long value = 0;
  std::counting_semaphore<2> semaphore(0);
  const std::jthread thread([&] {
    nap();
    shmem_get_nbi(&value, &x, 1, 2); /* race */
    if (right)
      shmem_quiet();
    semaphore.release();
    shmem_quiet();
  });
  while (!semaphore.try_acquire_for(std::chrono::seconds(1))) {
  }
  use(value); /* race */
}
