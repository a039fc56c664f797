#include "rma/members.hpp"

#include <gtest/gtest.h>

#include <climits>

namespace weft::rma {
namespace {

using Pes = std::vector<int>;

// Empty for no slice. Also checks that rank_of is the inverse of indexing, for members and others.
Pes pes_of(const std::optional<Members> &members) {
  if (!members)
    return {};
  Pes pes(members->size());
  for (int rank = 0; rank < members->size(); ++rank)
    pes[rank] = number((*members)[rank]);
  for (int pe = 0; pe < 20; ++pe) {
    const auto found = std::ranges::find(pes, pe);
    EXPECT_EQ(members->rank_of(WorldPe(pe)).value_or(members->size()), found - pes.begin()) << pe;
  }
  return pes;
}

TEST(Members, SlicesRunInEitherDirection) {
  EXPECT_EQ(pes_of(Members(3)), (Pes{0, 1, 2}));
  EXPECT_EQ(pes_of(Members(8).slice(1, 3, 3)), (Pes{1, 4, 7}));
  EXPECT_EQ(pes_of(Members(8).slice(6, -3, 3)), (Pes{6, 3, 0}));
}

TEST(Members, SlicesNest) {
  const Members evens = Members(6).slice(0, 2, 3).value_or(Members());
  EXPECT_EQ(pes_of(evens.slice(0, 2, 2)), (Pes{0, 4}));
  const Members reversed = evens.slice(2, -1, 3).value_or(Members());
  EXPECT_EQ(pes_of(reversed.slice(2, -1, 2)), (Pes{0, 2}));
}

TEST(Members, ASingleMemberMayHaveAnyStride) {
  for (const int stride : {0, INT_MIN, INT_MAX})
    EXPECT_EQ(pes_of(Members(4).slice(3, stride, 1)), Pes{3}) << stride;
}

TEST(Members, ASliceHoldsOnlyDistinctMembers) {
  const int triplets[][3] = {{0, 1, 0},  {0, 1, -1},      {0, 1, 5},
                             {-1, 1, 2}, {4, -1, 2},      {0, 0, 2},
                             {1, -1, 3}, {0, 1 << 30, 5}, {0, INT_MIN, INT_MAX}};
  for (const auto &[start, stride, size] : triplets)
    EXPECT_FALSE(Members(4).slice(start, stride, size)) << start << ' ' << stride << ' ' << size;
}

TEST(Members, AListNeedNotBeEvenlySpaced) {
  const std::vector list{WorldPe{1}, WorldPe{2}, WorldPe{7}, WorldPe{11}};
  EXPECT_EQ(pes_of(Members(list)), (Pes{1, 2, 7, 11}));
  EXPECT_EQ(pes_of(Members(list).slice(3, -2, 2)), (Pes{11, 2}));
}

} // namespace
} // namespace weft::rma
