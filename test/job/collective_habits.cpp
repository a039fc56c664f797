// How real programs call collectives: back to back, on the stack, and careless of pSync.
#include "support/group.hpp"
#include "support/memory.hpp"

#include <numeric>

namespace job {
namespace {

long sum_of_pes(const Group &group) {
  return (group.world_pe(0) + group.world_pe(group.size - 1)) * group.size / 2;
}

TEST(CollectiveHabits, SmallTeamCollectivesTakeStackVariables) {
  for (const Group &group : teams()) {
    if (!group.join())
      continue;
    SCOPED_TRACE(group.name);
    const long mine = me();
    long from_last = -1, sum = -1, in_place = me();
    EXPECT_EQ(shmem_long_broadcast(group.team, &from_last, &mine, 1, group.size - 1), 0);
    EXPECT_EQ(from_last, group.world_pe(group.size - 1));
    EXPECT_EQ(shmem_long_sum_reduce(group.team, &sum, &mine, 1), 0);
    EXPECT_EQ(sum, sum_of_pes(group));
    EXPECT_EQ(shmem_long_sum_reduce(group.team, &in_place, &in_place, 1), 0);
    EXPECT_EQ(in_place, sum_of_pes(group));

    std::byte record[200];
    std::memcpy(record, data_of(me()), sizeof record);
    EXPECT_EQ(shmem_broadcastmem(group.team, record, record, sizeof record, 0), 0);
    EXPECT_TRUE(holds(record, data_of(group.world_pe(0)), sizeof record));
  }
}

// The root of a broadcast has no need to wait, so it may run many calls ahead of the others.
TEST(CollectiveHabits, ARootMayRunAhead) {
  static long value, received;
  if (me() == last_pe())
    dawdle();
  for (long call = 0; call < 100; call++) {
    value = me() == 0 ? call : -1;
    shmem_long_broadcast(SHMEM_TEAM_WORLD, &received, &value, 1, 0);
    EXPECT_EQ(received, call);
  }
}

TEST(CollectiveHabits, KindsAndTeamsAlternateOnTheSameBuffers) {
  static long source, dest[64];
  for (long round = 0; round < 10; round++)
    for (const Group &group : teams()) {
      if (!group.join())
        continue;
      const int root = round % group.size;
      source = me() + round;
      shmem_long_sum_reduce(group.team, dest, &source, 1);
      EXPECT_EQ(dest[0], sum_of_pes(group) + round * group.size) << group.name;
      shmem_long_broadcast(group.team, dest, &source, 1, root);
      EXPECT_EQ(dest[0], group.world_pe(root) + round) << group.name;
      shmem_long_fcollect(group.team, dest, &source, 1);
      EXPECT_EQ(dest[group.size - 1], group.world_pe(group.size - 1) + round) << group.name;
    }
}

TEST(CollectiveHabits, DisjointActiveSetsShareAPSync) {
  static long source, dest, work[SHMEM_REDUCE_MIN_WRKDATA_SIZE];
  const Group half{"half", me() % 2, 2, (n_pes() + 1 - me() % 2) / 2};
  for (long round = 0; round < 10; round++) {
    source = me() + round;
    shmem_long_sum_to_all(&dest, &source, 1, half.start, 1, half.size, work, p_sync);
    EXPECT_EQ(dest, sum_of_pes(half) + round * half.size);
    shmem_barrier(half.start, 1, half.size, p_sync);
  }
}

TEST(CollectiveHabits, AnySyncSizeWillDoAndZeroIsTheSyncValue) {
  for (const int size :
       {SHMEM_BARRIER_SYNC_SIZE, SHMEM_BCAST_SYNC_SIZE, SHMEM_COLLECT_SYNC_SIZE,
        SHMEM_REDUCE_SYNC_SIZE, SHMEM_ALLTOALL_SYNC_SIZE, SHMEM_ALLTOALLS_SYNC_SIZE})
    EXPECT_EQ(size, SHMEM_SYNC_SIZE);
  EXPECT_EQ(SHMEM_SYNC_VALUE, 0);
}

TEST(CollectiveHabits, PSyncMayHoldAnythingAndIsLeftAsFound) {
  static long sync[SHMEM_SYNC_SIZE], work[SHMEM_REDUCE_MIN_WRKDATA_SIZE], source[64], dest[64];
  std::memcpy(sync, data_of(me()), sizeof sync);
  std::memcpy(work, data_of(me()), sizeof work);
  std::iota(source, source + n_pes(), 100 * me());

  shmem_barrier(0, 0, n_pes(), sync);
  shmem_long_max_to_all(dest, source, 1, 0, 0, n_pes(), work, sync);
  EXPECT_EQ(dest[0], 100 * last_pe());
  shmem_sync(0, 0, n_pes(), sync);
  shmem_broadcast64(dest, source, 1, 0, 0, 0, n_pes(), sync);
  EXPECT_EQ(dest[0], me() == 0 ? 100 * last_pe() : 0);
  shmem_sync(0, 0, n_pes(), sync);
  shmem_collect64(dest, source, 1, 0, 0, n_pes(), sync);
  EXPECT_EQ(dest[last_pe()], 100 * last_pe());
  shmem_sync(0, 0, n_pes(), sync);
  shmem_alltoall64(dest, source, 1, 0, 0, n_pes(), sync);
  EXPECT_EQ(dest[last_pe()], 100 * last_pe() + me());
  EXPECT_TRUE(holds(sync, data_of(me()), sizeof sync));
}

} // namespace
} // namespace job
