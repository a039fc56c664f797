// The arithmetic behind reports and profiles, at sizes that no test job reaches.
#include "base/pe_groups.hpp"
#include "diagnose/profile/advice.hpp"

#include <gtest/gtest.h>

namespace weft::diagnose {
namespace {

using Lines = std::vector<std::string>;

TEST(Reports, LikePesShareALine) {
  EXPECT_EQ(group_like_pes({"a", "a\nb\na", "a", "", "b", "a", "c"}),
            (Lines{"PEs 0-2, 5: a", "PEs 1, 4: b", "PE 6: c"}));
}

TEST(Reports, ALargeJobsMatrixHasSeveralPesToACell) {
  constexpr int pes = 1000;
  std::vector<PeTally> tallies(pes, {{}, Traffic(pes), {}});
  for (PeTally &tally : tallies)
    tally.traffic.by_target.back() = {1, 8};
  const Profile profile({}, tallies);
  ASSERT_EQ(profile.matrix.size(), 250U);
  for (const auto &row : profile.matrix)
    EXPECT_EQ(row.at(249).bytes, 4U * 8);
}

TEST(Reports, AdviceOnACollectiveNeedsBothManyCallsAndMuchTime) {
  const auto advice_on = [](std::uint64_t calls, double seconds) {
    const CallTally site{"shmem_sync_all", "a.c:1", "", "collective", calls, 0, 0, seconds};
    return advise({{}, std::vector<PeTally>(2, {{1, 1, seconds}, Traffic(2), {site}})});
  };
  EXPECT_TRUE(advice_on(1000, 0.5).at(0).starts_with("shmem_sync_all at a.c:1 took 50% of the"));
  EXPECT_EQ(advice_on(999, 0.5), Lines());
  EXPECT_EQ(advice_on(1000, 0.2), Lines());
}

} // namespace
} // namespace weft::diagnose
