// Teams' blocks, registered regions, and addresses as other PEs see them.
#include "../support/memory.hpp"
#include "../support/group.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace job {
namespace {

struct Shared {
  long counter, lock;
  uint64_t signal;
  std::byte data[200 * KiB], copy[200 * KiB];
};

void use_as_symmetric(const Group &group, Shared *block) {
  SCOPED_TRACE(group.name);
  const int next = group.world_pe((group.rank() + 1) % group.size);
  const int previous = group.world_pe((group.rank() + group.size - 1) % group.size);
  const int first = group.world_pe(0);
  std::memset(block, 0, sizeof *block);
  shmem_team_sync(group.team);

  shmem_putmem_signal(block->data, data_of(me()), sizeof block->data, &block->signal, 1,
                      SHMEM_SIGNAL_SET, next);
  shmem_signal_wait_until(&block->signal, SHMEM_CMP_EQ, 1);
  EXPECT_TRUE(holds(block->data, data_of(previous), sizeof block->data));

  shmem_long_atomic_inc(&block->counter, first);
  shmem_quiet();
  shmem_team_sync(group.team);
  shmem_set_lock(&block->lock);
  shmem_long_p(&block->counter, shmem_long_g(&block->counter, first) + 10, first);
  shmem_clear_lock(&block->lock);
  shmem_team_sync(group.team);
  EXPECT_EQ(shmem_long_atomic_fetch(&block->counter, first), 11 * group.size);

  shmem_broadcastmem(group.team, block->copy, block->data, sizeof block->data, 0);
  EXPECT_TRUE(holds(block->copy, data_of(group.world_pe(group.size - 1)), sizeof block->copy));

  const auto *mapped = static_cast<const Shared *>(shmem_ptr(block, next));
  EXPECT_EQ(mapped != nullptr, shares_memory_with(next));
  EXPECT_TRUE(mapped == nullptr || holds(mapped->data, data_of(me()), sizeof block->data));
  for (int pe = 0; pe < n_pes(); pe++)
    EXPECT_EQ(shmem_addr_accessible(block, pe),
              shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, group.team) >= 0);
}

// All are alive at once, and PEs are in different numbers of teams, so their places differ.
TEST(TeamMemory, ServesTheOrdinaryRoutines) {
  std::vector<std::pair<const Group *, Shared *>> blocks;
  const auto groups = teams();
  for (auto group = groups.rbegin(); group != groups.rend(); ++group)
    if (group->rank() >= 0)
      blocks.emplace_back(&*group,
                          static_cast<Shared *>(shmemx_team_malloc(group->team, sizeof(Shared))));
  for (const auto &[group, block] : blocks) {
    ASSERT_NE(block, nullptr);
    use_as_symmetric(*group, block);
  }
  for (const auto &[group, block] : blocks)
    shmemx_team_free(group->team, block);
}

TEST(TeamMemory, IsReusedAndLeavesTheHeapAlone) {
  size_t size = 0, before = 0, during = 1;
  shmemx_heap_info(&size, &before);
  EXPECT_EQ(shmemx_team_malloc(SHMEM_TEAM_WORLD, 0), nullptr);
  EXPECT_EQ(shmemx_team_malloc(SHMEM_TEAM_WORLD, size), nullptr);
  shmemx_team_free(SHMEM_TEAM_WORLD, nullptr);
  for (long round = 0; round < 10; round++) {
    auto *word = static_cast<long *>(shmemx_team_malloc(SHMEM_TEAM_WORLD, 8 << round));
    shmemx_heap_info(nullptr, &during);
    shmem_long_p(word, round + me(), next_pe());
    shmem_barrier_all();
    EXPECT_EQ(*word, round + previous_pe());
    shmemx_team_free(SHMEM_TEAM_WORLD, word);
  }
  EXPECT_EQ(during, before);
}

// A provider's cache may remember the large block's registration, and give its key to both.
TEST(TeamMemory, BlocksInAFreedOnesPlaceEachTakeAtomics) {
  shmemx_team_free(SHMEM_TEAM_WORLD, shmemx_team_malloc(SHMEM_TEAM_WORLD, 4 * MiB));
  std::array<long *, 3> blocks{};
  for (long *&block : blocks)
    *(block = static_cast<long *>(shmemx_team_malloc(SHMEM_TEAM_WORLD, 100 * KiB))) = 5;
  shmem_barrier_all();
  for (long *block : blocks)
    EXPECT_EQ(shmem_long_atomic_fetch_inc(block, next_pe()), 5);
  for (long *block : blocks)
    shmemx_team_free(SHMEM_TEAM_WORLD, block);
}

TEST(HeapInfo, CountsLiveBlocks) {
  size_t size = 0, before = 0, during = 0, after = 0;
  shmemx_heap_info(&size, &before);
  void *block = shmem_malloc(MiB);
  shmemx_heap_info(nullptr, &during);
  shmem_free(block);
  shmemx_heap_info(nullptr, &after);
  EXPECT_EQ(during, before + MiB);
  EXPECT_EQ(after, before);
  EXPECT_GT(size, during);
}

// Gives this PE's descriptor to the previous PE, and returns the next one's.
shmemx_region_t pass_on(const shmemx_region_t &own) {
  shmemx_region_t next;
  shmemx_send(&own, sizeof own, previous_pe());
  shmemx_recv(&next, sizeof next, next_pe(), nullptr);
  return next;
}

TEST(Regions, TakePutsAndGetsOfEverySize) {
  for (const size_t size : threshold_sizes) {
    SCOPED_TRACE(testing::Message() << size << " bytes");
    Bytes buffer(size + 7, blank), back(size);
    shmemx_region_t own;
    ASSERT_EQ(shmemx_register(&buffer[1], size + 5, &own), 0);
    const shmemx_region_t next = pass_on(own);
    shmemx_region_put(&next, 5, data_of(me()), size);
    shmemx_region_get(back.data(), &next, 5, size);
    EXPECT_TRUE(holds(back.data(), data_of(me()), size));
    shmem_sync_all();
    shmemx_deregister(&own);
    EXPECT_TRUE(holds(&buffer[6], data_of(previous_pe()), size));
    EXPECT_EQ(std::pair(buffer[5], buffer.back()), std::pair(blank, blank));
  }
}

TEST(Regions, OfTheStackMayOverlapAndServeThreads) {
  long words[threads] = {};
  shmemx_region_t own[2];
  for (shmemx_region_t &region : own)
    ASSERT_EQ(shmemx_register(words, sizeof words, &region), 0);
  shmemx_deregister(&own[0]);
  const shmemx_region_t next = pass_on(own[1]);
  in_threads([&](int thread) {
    for (long round = 0, word = -1; round < 20; round++) {
      shmemx_region_get(&word, &next, thread * sizeof word, sizeof word);
      word += thread + 1;
      shmemx_region_put(&next, thread * sizeof word, &word, sizeof word);
    }
  });
  shmem_sync_all();
  shmemx_deregister(&own[1]);
  EXPECT_EQ(std::vector(words, words + threads), (std::vector<long>{20, 40, 60}));
}

// Writes the whole of each region of the next PE's, and reads it back.
void check_regions(std::initializer_list<std::span<std::byte>> ranges) {
  std::vector<shmemx_region_t> own;
  for (const auto range : ranges)
    ASSERT_EQ(shmemx_register(range.data(), range.size(), &own.emplace_back()), 0);
  for (size_t index = 0; const auto range : ranges) {
    const shmemx_region_t next = pass_on(own[index]);
    Bytes back(range.size());
    shmemx_region_put(&next, 0, data_of(me()) + index, range.size());
    shmemx_region_get(back.data(), &next, 0, back.size());
    shmem_sync_all();
    EXPECT_TRUE(holds(back.data(), data_of(me()) + index, back.size()));
    EXPECT_TRUE(holds(range.data(), data_of(previous_pe()) + index, range.size()));
    shmemx_deregister(&own[index++]);
    shmem_sync_all();
  }
}

TEST(Regions, MayEncloseOrOverlapOthers) {
  Bytes buffer(400 * KiB);
  const std::span all(buffer);
  check_regions({all.subspan(100 * KiB, 100 * KiB), all.subspan(150 * KiB, 1), all.first(300 * KiB),
                 all.subspan(7, 200 * KiB), all.last(200 * KiB), all.last(100 * KiB)});
}

TEST(Regions, OneOutlivesItsTwinInALargerOne) {
  Bytes buffer(100 * KiB, blank);
  shmemx_region_t first, larger, twin;
  ASSERT_EQ(shmemx_register(buffer.data(), 100, &first), 0);
  ASSERT_EQ(shmemx_register(buffer.data(), buffer.size(), &larger), 0);
  ASSERT_EQ(shmemx_register(buffer.data(), 100, &twin), 0);
  shmemx_deregister(&twin);
  shmemx_deregister(&larger);
  const shmemx_region_t next = pass_on(first);
  shmemx_region_put(&next, 0, data_of(me()), 100);
  shmem_sync_all();
  shmemx_deregister(&first);
  EXPECT_TRUE(holds(buffer.data(), data_of(previous_pe()), 100));
}

// A card registers the heap in chunks. Run alone, this has a region that spans two.
TEST(Regions, OfSymmetricMemoryLeaveItsAtomicsWorking) {
  alignas(long) static std::byte global[100 * KiB];
  constexpr size_t size = 66 * MiB;
  void *first = shmem_malloc(1);
  const std::span heap(static_cast<std::byte *>(shmem_malloc(size)), size);
  const std::span team(static_cast<std::byte *>(shmemx_team_malloc(SHMEM_TEAM_WORLD, MiB)), MiB);
  check_regions({global, heap.subspan(61 * MiB, 4 * MiB - 8), team.subspan(9, 100 * KiB)});
  for (std::byte *start : {&global[0], heap.data(), team.data()}) {
    long *word = new (start) long(5);
    shmem_barrier_all();
    EXPECT_EQ(shmem_long_atomic_fetch_inc(word, next_pe()), 5);
  }
  shmemx_team_free(SHMEM_TEAM_WORLD, team.data());
  shmem_free(heap.data());
  shmem_free(first);
}

SUITE_ON_EACH_SEGMENT(Addresses);

void check_translation(void **slot) {
  *slot = slot;
  shmem_barrier_all();
  for (int pe = 0; pe < n_pes(); pe++) {
    void *theirs = nullptr;
    shmem_getmem(&theirs, slot, sizeof theirs, pe);
    EXPECT_EQ(shmemx_addr_on_pe(slot, pe), theirs);
    EXPECT_EQ(shmemx_addr_from_pe(theirs, pe), slot);
  }
}

TEST_P(Addresses, TranslateBothWays) {
  check_translation(take<void *>());
  auto *block = static_cast<void **>(shmemx_team_malloc(SHMEM_TEAM_WORLD, 64));
  check_translation(block + 3);
  shmemx_team_free(SHMEM_TEAM_WORLD, block);

  int on_stack = 0;
  EXPECT_EQ(shmemx_addr_on_pe(&on_stack, next_pe()), nullptr);
  EXPECT_EQ(shmemx_addr_on_pe(block, next_pe()), nullptr);
  EXPECT_EQ(shmemx_addr_from_pe(nullptr, next_pe()), nullptr);
}

} // namespace
} // namespace job
