// Each algorithm takes the rounds and bytes that its file's header states, up to 4,096 ranks.
#include "../support/operations.hpp"
#include "../support/simulation.hpp"

#include <bit>

namespace weft::collectives {
namespace {

using checked::word;

constexpr int sizes[] = {2, 3, 8, 100, 1000, 4096};

int ceil_log2(int n) { return static_cast<int>(std::bit_width<unsigned>(n - 1)); }
int floor_log2(int n) { return static_cast<int>(std::bit_width<unsigned>(n)) - 1; }

// The results are checked on the way.
Cost cost_of(checked::Operation *operation, std::size_t count, Simulation setup,
             const char *choice = nullptr) {
  const Overrides overrides(choice ? std::vector<std::string>{choice} : std::vector<std::string>{});
  setup.overrides = &overrides;
  return setup.run([&](Group &group) { operation(group, count, false); });
}

TEST(Cost, Dissemination) {
  for (const int n : sizes)
    EXPECT_EQ(cost_of(checked::barrier, 0, {n}).rounds, ceil_log2(n)) << n;
}

TEST(Cost, BinomialBroadcast) {
  for (const int n : sizes) {
    const Cost cost = cost_of(checked::broadcast, 3, {n}, "broadcast=binomial");
    EXPECT_EQ(cost.rounds, ceil_log2(n)) << n;
    EXPECT_EQ(cost.bytes, ceil_log2(n) * 3 * word) << n;
  }
}

TEST(Cost, ScatterGatherBroadcastAndReduce) {
  for (const int n : sizes)
    for (const auto &[operation, choice] :
         {std::pair{&checked::broadcast, "broadcast=scatter-gather"},
          std::pair{&checked::reduce, "reduce=scatter-gather"}}) {
      const Cost cost = cost_of(operation, n, {n}, choice);
      EXPECT_GE(cost.rounds, ceil_log2(n)) << choice << n;
      EXPECT_LE(cost.rounds, 4 * ceil_log2(n)) << choice << n;
      EXPECT_LE(cost.bytes, 2 * (n - 1) * word) << choice << n;
    }
}

TEST(Cost, BruckAllgather) {
  for (const int n : sizes) {
    const Cost cost = cost_of(checked::fcollect, 1, {n});
    EXPECT_GE(cost.rounds, ceil_log2(n)) << n;
    EXPECT_LE(cost.rounds, 2 * ceil_log2(n)) << n;
    EXPECT_EQ(cost.bytes, (n - 1) * word) << n;
  }
}

TEST(Cost, BruckAlltoall) {
  for (const int n : sizes) {
    const Cost cost = cost_of(checked::alltoall, 1, {n}, "alltoall=bruck");
    EXPECT_EQ(cost.rounds, ceil_log2(n)) << n;
    EXPECT_LE(cost.bytes, ceil_log2(n) * n * word / 2) << n;
  }
}

// Its n * n messages would take minutes at the largest size.
TEST(Cost, PairwiseAlltoall) {
  for (const int n : {2, 3, 8, 100, 512}) {
    const Cost cost = cost_of(checked::alltoall, 1, {n}, "alltoall=pairwise");
    EXPECT_EQ(cost.rounds, (n + 6) / 8) << n;
    EXPECT_EQ(cost.bytes, (n - 1) * word) << n;
  }
}

TEST(Cost, RecursiveDoubling) {
  for (const int n : sizes) {
    const Cost cost = cost_of(checked::reduce, 2, {n}, "reduce=recursive-doubling");
    const int extra = std::has_single_bit<unsigned>(n) ? 0 : 1;
    EXPECT_EQ(cost.rounds, floor_log2(n) + 2 * extra) << n;
    EXPECT_EQ(cost.bytes, (floor_log2(n) + extra) * 2 * word) << n;
  }
}

TEST(Cost, DoublingScan) {
  for (const int n : sizes) {
    const Cost cost = cost_of(checked::scan<Prefix::inclusive>, 2, {n}, "scan=doubling");
    EXPECT_EQ(cost.rounds, ceil_log2(n)) << n;
    EXPECT_EQ(cost.bytes, ceil_log2(n) * 2 * word) << n;
  }
}

TEST(Cost, PipelinedScan) {
  for (const int n : sizes) {
    const int pieces = n <= 100 ? 3 : 1;
    const std::size_t count = (pieces - 1) * 32_KiB / word + 1;
    const Cost cost = cost_of(checked::scan<Prefix::exclusive>, count, {n}, "scan=pipeline");
    EXPECT_LE(cost.rounds, n - 2 + 2 * pieces) << n;
    EXPECT_EQ(cost.bytes, count * word) << n;
  }
}

TEST(Cost, FlatIsOneRoundAndDirectSendsNoData) {
  const Simulation host{12, [](int) { return 0; }};
  for (checked::Operation *operation : {checked::fcollect, checked::alltoall, checked::reduce}) {
    const Cost small = cost_of(operation, 2, host);
    EXPECT_EQ(small.rounds, 1);
    EXPECT_EQ(small.bytes, 11 * 2 * word);
    const Cost large = cost_of(operation, 5000, host);
    EXPECT_EQ(large.rounds, 2);
    EXPECT_EQ(large.bytes, 11 * (2 * sizeof(BufferName) + sizeof(std::size_t)));
  }
}

TEST(Cost, AFullHostCrossesEachCacheAndNumaNodeOnceEachWay) {
  Simulation host{128, [](int) { return 0; }};
  // Ranks go round the caches in turn, so no grouping by rank would do.
  host.locality_of = [](int rank) { return job::Locality{short(rank % 16 / 4), short(rank % 16)}; };
  for (checked::Operation *operation : {checked::barrier, checked::reduce}) {
    const Cost cost = cost_of(operation, 2, host);
    EXPECT_EQ(cost.between_caches, 2 * 15U);
    EXPECT_EQ(cost.between_numa_nodes, 2 * 3U);
  }
}

TEST(Cost, TheTwoLevelBarrierOnlyGathersAndReleasesOnAHost) {
  Simulation whole{32, [](int rank) { return rank / 16; }};
  whole.locality_of = [](int rank) { return job::Locality{0, short(rank)}; };
  const Cost cost = cost_of(checked::barrier, 0, whole);
  EXPECT_EQ(cost.between_caches - cost.between_hosts, 2 * 2 * 15U);
}

TEST(Cost, TwoLevelsUseTheNetworkAsOneRankForEachHostWould) {
  for (const int per_host : {4, 64})
    for (checked::Operation *operation : {checked::barrier, checked::broadcast, checked::fcollect,
                                          checked::reduce, checked::scan<Prefix::exclusive>}) {
      const Simulation whole{64 * per_host, [=](int rank) { return rank / per_host; }};
      EXPECT_EQ(cost_of(operation, 1, whole).between_hosts,
                cost_of(operation, 1, {64}).between_hosts);
    }
}

} // namespace
} // namespace weft::collectives
