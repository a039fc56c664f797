// Races between a routine and another C++ thread. See races.h.
#include "races.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

// What libraries call when they are built for the thread sanitizer.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
void AnnotateHappensBefore(const char *file, int line, void *object);
void AnnotateHappensAfter(const char *file, int line, void *object);
void __tsan_mutex_pre_lock(void *mutex, unsigned flags);
void __tsan_mutex_post_lock(void *mutex, unsigned flags, int recursion);
int __tsan_mutex_pre_unlock(void *mutex, unsigned flags);
void __tsan_mutex_post_unlock(void *mutex, unsigned flags);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

RACE(fills_vector_before_join) {
  std::vector<long> buffer(LENGTH);
  std::jthread thread([&] {
    shmem_put(&result[me * LENGTH], buffer.data(), LENGTH, 2); /* race */
  });
  if (right)
    thread.join();
  buffer[3] = 1; /* race */
  escape(buffer.data());
}

RACE(skips_lock_guard) {
  std::mutex mutex;
  long value = 0;
  const std::jthread thread([&] {
    const std::lock_guard guard(mutex);
    shmem_get(&value, &x, 1, 2); /* race */
  });
  std::unique_lock guard(mutex, std::defer_lock);
  if (right)
    guard.lock();
  use(value); /* race */
}

RACE(notifies_too_soon) {
  std::mutex mutex;
  std::condition_variable has_changed;
  bool is_done = false;
  long value = 0;
  const auto notify = [&] {
    const std::lock_guard guard(mutex);
    is_done = true;
    has_changed.notify_one();
  };
  const std::jthread thread([&] {
    if (!right)
      notify();
    shmem_get(&value, &x, 1, 2); /* race */
    if (right)
      notify();
  });
  std::unique_lock guard(mutex);
  has_changed.wait(guard, [&] { return is_done; });
  use(value); /* race */
}

RACE(reads_before_future) {
  long value = 0;
  auto future = std::async(std::launch::async, [&] {
    shmem_get(&value, &x, 1, 2); /* race */
  });
  if (right)
    future.get();
  use(value); /* race */
}

// A relaxed counter orders nothing.
RACE(relaxed_counter) {
  long value = 0;
  std::atomic<int> count = 0;
  const auto order = right ? std::memory_order_acq_rel : std::memory_order_relaxed;
  const std::jthread thread([&] {
    shmem_get(&value, &x, 1, 2); /* race */
    count.fetch_add(1, order);
  });
  while (count.fetch_add(2, order) % 2 == 0)
    std::this_thread::yield();
  escape(&value);
  use(value); /* race */
}

// The thread never calls the library, and its first act is the store.
RACE(thread_that_only_stores) {
  std::jthread thread([] { y = 1; }); /* race */
  if (right)
    thread.join();
  shmem_put(&result[me], &y, 1, 2); /* race */
}

// A relaxed counter makes the real order, which only the annotations describe.
static void await_count(std::atomic<int> &count) {
  while (count.fetch_add(2, std::memory_order_relaxed) % 2 == 0)
    std::this_thread::yield();
}

RACE(annotated_order) {
  long value = 0;
  std::atomic<int> count = 0;
  const std::jthread thread([&] {
    shmem_get(&value, &x, 1, 2); /* race */
    AnnotateHappensBefore(__FILE__, __LINE__, &count);
    count.fetch_add(1, std::memory_order_relaxed);
  });
  await_count(count);
  AnnotateHappensAfter(__FILE__, __LINE__, right ? static_cast<void *>(&count) : &value);
  use(value); /* race */
}

RACE(annotated_mutex_is_not_taken) {
  constexpr unsigned tries = 1 << 4, has_failed = 1 << 5;
  long value = 0;
  std::atomic<int> count = 0;
  const std::jthread thread([&] {
    shmem_get(&value, &x, 1, 2); /* race */
    __tsan_mutex_pre_unlock(&count, 0);
    count.fetch_add(1, std::memory_order_relaxed);
    __tsan_mutex_post_unlock(&count, 0);
  });
  __tsan_mutex_pre_lock(&count, tries);
  await_count(count);
  __tsan_mutex_post_lock(&count, right ? tries : tries | has_failed, 0);
  use(value); /* race */
}
