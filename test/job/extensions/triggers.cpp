// Operations that start when a signal arrives.
#include "../support/memory.hpp"
#include "../support/route.hpp"
#include "../support/types.hpp"

#include <atomic>
#include <thread>

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Triggers);

TEST_P(Triggers, EveryTypeWaitsForItsThresholdAndThenReadsItsSource) {
  auto *trigger = variable<uint64_t>(0), *signal = variable<uint64_t>(0);
  std::vector<shmemx_request_t> requests;
  std::vector<std::pair<std::byte *, size_t>> dests;
  Bytes source(64, blank);
  const auto dest_of = [&](size_t size) {
    return Address(dests.emplace_back(take(size), size).first);
  };
#define PUTS(prefix, size)                                                                         \
  requests.push_back(                                                                              \
      prefix##_when(dest_of(3 * (size)), Address(source.data()), 3, next_pe(), trigger, 2));       \
  requests.push_back(prefix##_signal_when(dest_of(3 * (size)), Address(source.data()), 3, signal,  \
                                          1, SHMEM_SIGNAL_ADD, next_pe(), trigger, 3));
#define TYPED(name, T) PUTS(shmemx_##name##_put, sizeof(T))
  RMA_TYPES(TYPED)
  PUTS(shmemx_putmem, size_t{1})

  shmem_signal_set(trigger, 1, next_pe());
  shmem_barrier_all();
  dawdle();
  EXPECT_EQ(shmemx_request_test(requests.data(), nullptr), 0);
  std::memcpy(source.data(), data_of(me()), source.size());
  shmem_barrier_all();
  shmem_signal_add(trigger, 4, next_pe());
  shmemx_request_wait_all(requests.data(), requests.size(), nullptr);
  shmem_sync_all();
  EXPECT_EQ(*signal, dests.size() / 2);
  for (const auto &[dest, size] : dests)
    EXPECT_TRUE(holds_only(dest, Bytes(data_of(previous_pe()), data_of(previous_pe()) + size)));
}

template <class T>
void check_atomic(auto routine, int op, T expected) {
  T *word = variable<T>(6);
  auto *trigger = variable<uint64_t>(7);
  shmemx_request_t request = routine(word, 3, op, next_pe(), trigger, 7);
  shmemx_request_wait(&request, nullptr);
  shmem_sync_all();
  EXPECT_EQ(*word, expected);
}

TEST_P(Triggers, AtomicsFireAtOnceIfTheWordIsThereAlready) {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type.
#define SUM(name, T) check_atomic<T>(shmemx_##name##_atomic_when, SHMEMX_OP_SUM, 9);
  EXTENDED_ATOMIC_TYPES(SUM)
  check_atomic<int>(shmemx_int_atomic_when, SHMEMX_OP_REPLACE, 3);
  check_atomic<long>(shmemx_long_atomic_when, SHMEMX_OP_XOR, 5);
  check_atomic<double>(shmemx_double_atomic_when, SHMEMX_OP_PROD, 18);
}

TEST_P(Triggers, RelayDataRoundTheJobWithNoCall) {
  constexpr uint64_t laps = 3;
  constexpr size_t size = 100 * KiB;
  auto *arrived = variable<uint64_t>(0);
  std::byte *data = take(size * laps);
  std::vector<shmemx_request_t> requests;
  for (uint64_t lap = 0; lap < laps; lap++)
    requests.push_back(shmemx_putmem_signal_when(
        data + lap * size, me() == 0 ? data_of(0) + lap : data + lap * size, size, arrived, 1,
        SHMEM_SIGNAL_ADD, next_pe(), arrived, lap + (me() > 0)));
  while (std::atomic_ref(*arrived).load() < laps)
    std::this_thread::yield();
  for (uint64_t lap = 0; lap < laps; lap++)
    EXPECT_TRUE(holds(data + lap * size, data_of(0) + lap, size));
  shmemx_request_wait_all(requests.data(), requests.size(), nullptr);
}

TEST_P(Triggers, ThreadsCancelThemOnlyUntilTheyFire) {
  constexpr int count = 200;
  auto *triggers = take<uint64_t>(threads);
  std::fill_n(triggers, threads, 0);
  long *sum = variable(0L);
  std::atomic<long> fired = 0;
  in_threads([&](int thread) {
    shmemx_request_t never =
        shmemx_atomic_when(sum, 1000000, SHMEMX_OP_SUM, 0, &triggers[thread], count + 1);
    for (int round = 1; round <= count; round++) {
      shmemx_request_t request =
          shmemx_atomic_when(sum, 1, SHMEMX_OP_SUM, 0, &triggers[thread], round);
      shmem_signal_add(&triggers[thread], 1, me());
      if (round % 2 == 0)
        shmemx_progress();
      fired += round % 50 == 0 || shmemx_request_cancel(&request) == 0;
      shmemx_request_wait(&request, nullptr);
    }
    EXPECT_EQ(shmemx_request_cancel(&never), 1);
  });
  const long all_fired = sum_over_pes(fired);
  EXPECT_EQ(shmem_long_g(sum, 0), all_fired);
}

} // namespace
} // namespace job
