// Order and atomicity hold between operations that go different ways: in batches, as the
// provider's own, and through shared memory. Size and sessions decide the way.
#include "support/memory.hpp"

#include <atomic>
#include <thread>

namespace job {
namespace {

constexpr size_t sizes[] = {8, 8 * KiB - 1, 8 * KiB, 8 * KiB + 1, 32 * KiB, 40 * KiB};

class Batching : public OnEachSegment {
protected:
  void SetUp() override {
    OnEachSegment::SetUp();
    ASSERT_EQ(shmem_ctx_create(0, &context), 0);
  }
  void TearDown() override {
    shmem_ctx_destroy(context);
    OnEachSegment::TearDown();
  }

  void batch(bool wanted) const {
    if (wanted)
      shmem_ctx_session_start(context, SHMEM_CTX_SESSION_BATCH, nullptr, 0);
    else
      shmem_ctx_session_stop(context);
  }

  shmem_ctx_t context = SHMEM_CTX_INVALID;
};
INSTANTIATE_TEST_SUITE_P(, Batching, testing::Values(Segment::heap), Batching::name_of);

TEST_P(Batching, FenceOrdersPutsOfAnyTwoSizesAndWays) {
  for (const int ways : {0b00, 0b01, 0b10, 0b11})
    for (const size_t earlier : sizes) {
      for (const size_t later : sizes) {
        std::byte *block = take(std::max(earlier, later));
        batch(ways & 1);
        shmem_ctx_putmem_nbi(context, block, data_of(me()) + 1, earlier, next_pe());
        shmem_ctx_fence(context);
        batch(ways & 2);
        shmem_ctx_putmem_nbi(context, block, data_of(me()), later, next_pe());
        shmem_ctx_quiet(context);
        shmem_sync_all();
        EXPECT_TRUE(holds(block, data_of(previous_pe()), later)) << earlier << " then " << later;
      }
      recycle();
    }
}

TEST_P(Batching, FenceOrdersAtomicsThatGoDifferentWays) {
  constexpr long rounds = 100;
  long *word = variable(0L);
  long found[rounds];
  for (long round = 0; round < rounds; round++) {
    batch(round % 3 == 0);
    shmem_ctx_long_atomic_swap_nbi(context, &found[round], word, round + 1, next_pe());
    shmem_ctx_fence(context);
  }
  shmem_ctx_quiet(context);
  for (long round = 0; round < rounds; round++)
    EXPECT_EQ(found[round], round);
}

TEST_P(Batching, QuietCompletesPutsAndGetsOfEveryWay) {
  for (const bool batched : {true, false})
    for (const size_t size : sizes) {
      std::byte *block = take(size);
      Bytes got(size);
      batch(batched);
      shmem_ctx_putmem_nbi(context, block, data_of(me()), size, next_pe());
      batch(!batched);
      shmem_ctx_quiet(context);
      shmem_ctx_getmem_nbi(context, got.data(), block, size, next_pe());
      batch(batched);
      shmem_ctx_quiet(context);
      EXPECT_TRUE(holds(got.data(), data_of(me()), size)) << size;
    }
}

TEST_P(Batching, ASignalFollowsItsDataAndAllThatWasFencedBefore) {
  uint64_t *signal = variable<uint64_t>(0);
  uint64_t round = 0;
  for (const size_t fenced : sizes)
    for (const size_t signalled : sizes) {
      std::byte *first = take(fenced), *second = take(signalled);
      batch(++round % 2 == 0);
      shmem_ctx_putmem_nbi(context, first, data_of(me()), fenced, next_pe());
      shmem_ctx_fence(context);
      batch(round % 3 != 0);
      shmem_ctx_putmem_signal_nbi(context, second, data_of(me()), signalled, signal, 1,
                                  SHMEM_SIGNAL_ADD, next_pe());
      shmem_ctx_fence(context);
      shmem_signal_wait_until(signal, SHMEM_CMP_GE, round);
      EXPECT_TRUE(holds(second, data_of(previous_pe()), signalled)) << signalled;
      EXPECT_TRUE(holds(first, data_of(previous_pe()), fenced)) << fenced << ", " << signalled;
    }
}

// PE 0 keeps adding through its own memory for as long as the others' updates arrive.
TEST_P(Batching, AtomicsOfEveryWayMeetOnOneWord) {
  constexpr long rounds = 500;
  long *counter = variable(0L), *finished = variable(0L);
  long added = 0;
  batch(true);
  for (; added < 2 * rounds; added += 2) {
    shmem_ctx_long_atomic_inc(context, counter, 0);
    shmem_long_atomic_inc(counter, 0);
  }
  shmem_ctx_quiet(context);
  shmem_quiet();
  shmem_long_atomic_inc(finished, 0);
  for (; me() == 0 && !shmem_long_test(finished, SHMEM_CMP_EQ, n_pes()); added++)
    shmem_long_atomic_fetch_inc(counter, 0);
  const long total = sum_over_pes(added);
  EXPECT_EQ(shmem_long_atomic_fetch(counter, 0), total);
}

// No PE calls the library again until the whole burst from the one before has come.
TEST_P(Batching, ABurstArrivesWhileEveryPeSleepsOrSpins) {
  constexpr long count = 300;
  batch(true);
  for (const bool sleeps : {true, false}) {
    long *words = take<long>(count);
    for (long i = 0; i < count; i++)
      shmem_ctx_long_p(context, &words[i], i, next_pe());
    for (long i = 0; i < count; i++) {
      while (std::atomic_ref(words[i]) == blank_value<long>())
        if (sleeps)
          std::this_thread::sleep_for(std::chrono::milliseconds(1));
      EXPECT_EQ(words[i], i);
    }
  }
}

} // namespace
} // namespace job
