// SHMEM_THREAD_MULTIPLE: threads of one PE in the library at once.
#include "support/memory.hpp"

#include <algorithm>
#include <thread>

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Threads);

constexpr int rounds = 30;

// Each thread writes and reads back a block of its own, and all count on one word.
class Workload {
public:
  void run(shmem_ctx_t context, int thread) const {
    std::byte *block = blocks_ + thread * largest;
    Bytes got(largest);
    for (int round = 0; round < rounds; round++) {
      const size_t size = round % 10 == 0 ? largest : 8 * round;
      const std::byte *sent = data_of(me()) + thread * rounds + round;
      shmem_ctx_putmem_nbi(context, block, sent, size, next_pe());
      shmem_ctx_long_atomic_inc(context, counter_, next_pe());
      shmem_ctx_quiet(context);
      shmem_ctx_getmem(context, got.data(), block, size, next_pe());
      EXPECT_TRUE(holds(got.data(), sent, size));
    }
  }

  void expect_every_count() const {
    shmem_sync_all();
    EXPECT_EQ(*counter_, threads * rounds);
  }

private:
  static constexpr size_t largest = 40 * KiB;
  std::byte *blocks_ = take(threads * largest);
  long *counter_ = variable(0L);
};

TEST_P(Threads, ShareTheDefaultContext) {
  const Workload workload;
  in_threads([&](int thread) { workload.run(SHMEM_CTX_DEFAULT, thread); });
  workload.expect_every_count();
}

TEST_P(Threads, ShareACreatedContext) {
  const Workload workload;
  shmem_ctx_t context;
  ASSERT_EQ(shmem_ctx_create(0, &context), 0);
  in_threads([&](int thread) { workload.run(context, thread); });
  shmem_ctx_destroy(context);
  workload.expect_every_count();
}

TEST_P(Threads, CreatePrivateContexts) {
  const Workload workload;
  in_threads([&](int thread) {
    shmem_ctx_t context;
    ASSERT_EQ(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context), 0);
    workload.run(context, thread);
    shmem_ctx_destroy(context);
  });
  workload.expect_every_count();
}

TEST_P(Threads, OneThatWaitsDoesNotBlockTheOthers) {
  long *flag = variable(0L);
  std::thread waiter([&] {
    shmem_long_wait_until(flag, SHMEM_CMP_NE, 0);
    EXPECT_EQ(*flag, previous_pe() + 1);
  });
  dawdle();
  shmem_barrier_all();
  shmem_long_atomic_set(flag, me() + 1, next_pe());
  waiter.join();
}

TEST_P(Threads, RunCollectivesOnTeamsOfTheirOwn) {
  shmem_team_t teams[threads];
  for (shmem_team_t &team : teams)
    ASSERT_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n_pes(), nullptr, 0, &team), 0);
  long *terms = take<long>(threads), *sums = take<long>(threads);
  in_threads([&](int thread) {
    for (long round = 0; round < rounds; round++) {
      terms[thread] = 1000 * thread + round;
      shmem_long_sum_reduce(teams[thread], &sums[thread], &terms[thread], 1);
      EXPECT_EQ(sums[thread], terms[thread] * n_pes());
      shmem_team_sync(teams[thread]);
    }
  });
  for (shmem_team_t team : teams)
    shmem_team_destroy(team);
}

TEST(ThreadedTeams, DifferentParentsSplitAtOnce) {
  shmem_team_t parents[threads];
  for (shmem_team_t &team : parents)
    ASSERT_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n_pes(), nullptr, 0, &team), 0);
  in_threads([&](int thread) {
    for (int round = 0; round < 5; round++) {
      shmem_team_t child;
      ASSERT_EQ(shmem_team_split_strided(parents[thread], 0, 1, n_pes(), nullptr, 0, &child), 0);
      int sum = thread + 1;
      shmem_int_sum_reduce(child, &sum, &sum, 1);
      EXPECT_EQ(sum, (thread + 1) * n_pes());
      shmem_team_destroy(child);
    }
  });
  for (shmem_team_t team : parents)
    shmem_team_destroy(team);
}

} // namespace
} // namespace job
