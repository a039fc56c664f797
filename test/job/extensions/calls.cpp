// Remote calls.
#include "../support/memory.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

namespace job {
namespace {

// A handler for as long as it lives. Making one is collective.
class Handler {
public:
  using Function = std::function<void(const std::byte *payload, size_t size, int pe)>;

  explicit Handler(Function function) : function_(std::move(function)) {
    id_ = shmemx_call_register(
        [](const void *payload, size_t size, int pe, void *self) {
          static_cast<Handler *>(self)->function_(static_cast<const std::byte *>(payload), size,
                                                  pe);
        },
        this);
  }
  Handler(const Handler &) = delete;
  ~Handler() { shmemx_call_deregister(id_); }

  void call(const void *payload, size_t size, int pe) const { shmemx_call(id_, payload, size, pe); }
  void call(long word, int pe) const { call(&word, sizeof word, pe); }

private:
  Function function_;
  int id_;
};

long word_in(const std::byte *payload) { return *reinterpret_cast<const long *>(payload); }

TEST(Calls, OfEverySizeArriveWholeAlignedAndInOrder) {
  std::vector<size_t> sizes;
  const Handler handler([&](const std::byte *payload, size_t size, int pe) {
    EXPECT_EQ(pe, previous_pe());
    EXPECT_EQ(reinterpret_cast<uintptr_t>(payload) % 8, 0U);
    EXPECT_TRUE(holds(payload, data_of(pe) + 1, size));
    sizes.push_back(size);
  });
  std::vector<size_t> sent(std::begin(threshold_sizes), std::end(threshold_sizes));
  sent.insert(sent.end(), {16, 8184, 8185, 3 * MiB, 0, 9});
  for (const size_t size : sent)
    handler.call(size == 0 ? nullptr : data_of(me()) + 1, size, next_pe());
  shmemx_call_barrier();
  EXPECT_EQ(sizes, sent);
}

TEST(Calls, FloodsToAllKeepEachPairsOrder) {
  constexpr long count = 200'000; // More than a sender's credit.
  std::vector<long> seen(n_pes());
  long strays = 0;
  const Handler handler(
      [&](const std::byte *payload, size_t, int pe) { strays += word_in(payload) != seen[pe]++; });
  for (long number = 0; number < count; number++)
    for (const int distance : {0, 1, 2})
      if (distance < n_pes())
        handler.call(number, (me() + distance) % n_pes());
  shmemx_call_barrier();
  EXPECT_EQ(strays, 0);
  EXPECT_EQ(std::ranges::count(seen, count), std::min(n_pes(), 3));
}

TEST(Calls, TheBarrierWaitsForAllThatTheyCause) {
  long leaves = 0, depth_of_handlers = 0;
  const Handler split([&](const std::byte *payload, size_t, int) {
    EXPECT_EQ(depth_of_handlers++, 0);
    const long node = word_in(payload);
    if (node >= 1 << 12)
      leaves++;
    else
      for (const long child : {2 * node, 2 * node + 1})
        split.call(child, static_cast<int>(child * 7 / 3 % n_pes()));
    depth_of_handlers--;
  });
  if (me() == last_pe())
    split.call(1, 0);
  shmemx_call_barrier();
  EXPECT_EQ(sum_over_pes(leaves), 1 << 12);
}

TEST(Calls, HandlersThatFloodEachOtherDoNotDeadlock) {
  size_t received = 0;
  const Handler sink([&](const std::byte *, size_t size, int) { received += size; });
  const Handler flood([&](const std::byte *, size_t, int) {
    for (int piece = 0; piece < 1000; piece++)
      sink.call(data_of(me()), 3000, next_pe());
  });
  flood.call(0, me());
  shmemx_call_barrier();
  EXPECT_EQ(received, 3000U * 1000);
}

TEST(Calls, RunOnlyInTheirOwnRoutinesAndNeverHoldUpOthers) {
  long runs = 0;
  const Handler handler([&](const std::byte *, size_t, int) { runs++; });
  if (me() == 0 && n_pes() > 1)
    for (int piece = 0; piece < 1000; piece++)
      handler.call(data_of(0), 3000, last_pe());
  shmem_barrier_all();
  dawdle();
  shmemx_progress();
  EXPECT_EQ(runs, 0);
  shmemx_call_barrier();
  EXPECT_EQ(runs, me() == last_pe() && me() > 0 ? 1000 : 0);
}

TEST(Calls, MadeAfterTheBarrierDoNotRunInsideIt) {
  long latest = -1;
  const Handler handler([&](const std::byte *payload, size_t, int) { latest = word_in(payload); });
  for (long round = 0; round < 20; round++) {
    handler.call(round, next_pe());
    shmemx_call_poll();
    shmemx_call_poll();
    shmemx_call_barrier();
    EXPECT_EQ(latest, round);
  }
}

SUITE_ON_EACH_SEGMENT(CallsWithMemory);

TEST_P(CallsWithMemory, LeaveWhileTheCallerComputes) {
  long *answer = variable(0L);
  bool has_run = false;
  const Handler handler([&](const std::byte *payload, size_t, int pe) {
    shmem_long_atomic_set(answer, word_in(payload) + 1, pe);
    has_run = true;
  });
  if (me() == 0 && n_pes() > 1) {
    handler.call(41, last_pe());
    while (std::atomic_ref(*answer).load() == 0)
      std::this_thread::yield();
    EXPECT_EQ(*answer, 42);
  } else if (me() == last_pe() && me() > 0) {
    while (!has_run)
      shmemx_call_poll();
  }
  shmemx_call_barrier();
}

TEST_P(CallsWithMemory, TheBarrierCompletesHandlersPuts) {
  long *slot = variable(0L);
  const Handler handler(
      [&](const std::byte *payload, size_t, int pe) { shmem_long_p(slot, word_in(payload), pe); });
  handler.call(me() + 1, next_pe());
  shmemx_call_barrier();
  EXPECT_EQ(*slot, me() + 1);
}

TEST(Calls, FromManyThreadsRunOneAtATime) {
  constexpr long count = 30'000;
  std::vector<long> seen(threads);
  std::atomic<int> inside = 0;
  long faults = 0;
  const Handler handler([&](const std::byte *payload, size_t, int) {
    faults += inside++;
    faults += word_in(payload) / threads != seen[word_in(payload) % threads]++;
    inside--;
  });
  in_threads([&](int thread) {
    for (long number = 0; number < count; number++) {
      handler.call(number * threads + thread, next_pe());
      if (number % 1000 == 0)
        shmemx_call_poll();
    }
  });
  shmemx_call_barrier();
  EXPECT_EQ(faults, 0);
  EXPECT_EQ(seen, std::vector(threads, count));
}

} // namespace
} // namespace job
