// Making teams, and asking about them.
#include "support/job.hpp"

#include <algorithm>
#include <vector>

namespace job {
namespace {

using Pes = std::vector<int>;

Pes every(int start, int stride, int size) {
  Pes pes;
  for (int i = 0; i < size; i++)
    pes.push_back(start + i * stride);
  return pes;
}

// Checks the team's numbering, and that its members can talk in those numbers. `members` are world
// PEs. A PE that is not one of them must have been given the invalid handle.
void expect_members(shmem_team_t team, const Pes &members) {
  SCOPED_TRACE(testing::PrintToString(members));
  const auto rank_of = [&](int pe) {
    const auto found = std::find(members.begin(), members.end(), pe);
    return found == members.end() ? -1 : static_cast<int>(found - members.begin());
  };
  EXPECT_EQ(shmem_team_my_pe(team), rank_of(me()));
  if (rank_of(me()) < 0) {
    EXPECT_EQ(team, SHMEM_TEAM_INVALID);
    return;
  }
  const int size = static_cast<int>(members.size());
  ASSERT_EQ(shmem_team_n_pes(team), size);
  for (int rank = 0; rank < size; rank++)
    EXPECT_EQ(shmem_team_translate_pe(team, rank, SHMEM_TEAM_WORLD), members[rank]);
  for (int pe = 0; pe < n_pes(); pe++)
    EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, team), rank_of(pe));

  static int world_number;
  world_number = me();
  shmem_ctx_t context;
  shmem_team_t team_of_context;
  EXPECT_EQ(shmem_team_sync(team), 0);
  ASSERT_EQ(shmem_team_create_ctx(team, 0, &context), 0);
  EXPECT_EQ(shmem_ctx_get_team(context, &team_of_context), 0);
  EXPECT_EQ(team_of_context, team);
  for (int rank = 0; rank < size; rank++)
    EXPECT_EQ(shmem_ctx_int_g(context, &world_number, rank), members[rank]);
  shmem_ctx_destroy(context);
}

shmem_team_t split(shmem_team_t parent, int start, int stride, int size) {
  shmem_team_t team = SHMEM_TEAM_INVALID;
  EXPECT_EQ(shmem_team_split_strided(parent, start, stride, size, nullptr, 0, &team), 0);
  return team;
}

TEST(Teams, TheWorldHoldsEveryPe) { expect_members(SHMEM_TEAM_WORLD, every(0, 1, n_pes())); }

TEST(Teams, TheSharedTeamHoldsThePesOfThisHost) {
  Pes neighbours = every(0, 1, n_pes());
  std::erase_if(neighbours, [](int pe) { return !shares_memory_with(pe); });
  expect_members(SHMEM_TEAM_SHARED, neighbours);
}

TEST(Teams, StridesOfEitherSign) {
  for (const int start : {0, n_pes() / 2, last_pe()})
    for (const int stride : {1, 2, 3, 100, 0, -1, -2, -3}) {
      const int room = stride > 0 ? last_pe() - start : start;
      const int size = stride == 0 ? 1 : room / std::abs(stride) + 1;
      shmem_team_t team = split(SHMEM_TEAM_WORLD, start, stride, size);
      expect_members(team, every(start, stride, size));
      shmem_team_destroy(team);
    }
}

TEST(Teams, SplitsNestAndOutliveTheirParent) {
  const int evens = (n_pes() + 1) / 2, fourths = (evens + 1) / 2;
  shmem_team_t parent = split(SHMEM_TEAM_WORLD, 0, 2, evens);
  if (parent == SHMEM_TEAM_INVALID)
    return;
  shmem_team_t forwards = split(parent, 0, 2, fourths);
  shmem_team_t backwards = split(parent, evens - 1, -1, evens);
  shmem_team_t twice_backwards = split(backwards, evens - 1, -2, fourths);
  EXPECT_EQ(shmem_team_translate_pe(backwards, 0, parent), evens - 1);
  shmem_team_destroy(parent);

  expect_members(forwards, every(0, 4, fourths));
  expect_members(backwards, every(2 * (evens - 1), -2, evens));
  expect_members(twice_backwards, every(0, 4, fourths));
  for (shmem_team_t team : {forwards, backwards, twice_backwards})
    shmem_team_destroy(team);
}

TEST(Teams, TheSharedTeamSplitsToo) {
  const int size = shmem_team_n_pes(SHMEM_TEAM_SHARED);
  const int last = shmem_team_translate_pe(SHMEM_TEAM_SHARED, size - 1, SHMEM_TEAM_WORLD);
  shmem_team_t team = split(SHMEM_TEAM_SHARED, size - 1, -1, size);
  expect_members(team, every(last, -1, size));
  shmem_team_destroy(team);
}

TEST(Teams, RowsAndColumnsOfEveryWidth) {
  for (int asked = 1; asked <= n_pes() + 1; asked++) {
    shmem_team_t row, column;
    ASSERT_EQ(shmem_team_split_2d(SHMEM_TEAM_WORLD, asked, nullptr, 0, &row, nullptr, 0, &column),
              0);
    const int width = std::min(asked, n_pes()), x = me() % width, row_start = me() - x;
    expect_members(row, every(row_start, 1, std::min(width, n_pes() - row_start)));
    expect_members(column, every(x, width, (last_pe() - x) / width + 1));
    shmem_team_destroy(row);
    shmem_team_destroy(column);
  }
}

TEST(Teams, KeepTheirConfiguration) {
  const shmem_team_config_t two{.num_contexts = 2}, three{.num_contexts = 3};
  constexpr long mask = SHMEM_TEAM_NUM_CONTEXTS;
  shmem_team_t strided, unmasked, row, column;
  ASSERT_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n_pes(), &two, mask, &strided), 0);
  ASSERT_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n_pes(), &two, 0, &unmasked), 0);
  ASSERT_EQ(shmem_team_split_2d(strided, 2, &two, mask, &row, &three, mask, &column), 0);
  for (const auto &[team, expected] :
       {std::pair{strided, 2}, {unmasked, 0}, {row, 2}, {column, 3}}) {
    shmem_team_config_t config{.num_contexts = -1};
    EXPECT_EQ(shmem_team_get_config(team, 0, nullptr), 0);
    EXPECT_EQ(shmem_team_get_config(team, 0, &config), 0);
    EXPECT_EQ(config.num_contexts, -1);
    EXPECT_EQ(shmem_team_get_config(team, mask, &config), 0);
    EXPECT_EQ(config.num_contexts, expected);
    shmem_team_destroy(team);
  }
}

TEST(Teams, ABadTripletFailsOnEveryPe) {
  const int triplets[][3] = {{-1, 1, 1}, {n_pes(), 1, 1}, {0, 1, n_pes() + 1}, {0, 1, 0},
                             {0, 1, -1}, {0, -1, 2},      {0, INT32_MAX, 3}};
  for (const auto &[start, stride, size] : triplets) {
    shmem_team_t team = SHMEM_TEAM_WORLD;
    EXPECT_NE(shmem_team_split_strided(SHMEM_TEAM_WORLD, start, stride, size, nullptr, 0, &team), 0)
        << start << ", " << stride << ", " << size;
    EXPECT_EQ(team, SHMEM_TEAM_INVALID);
  }
}

TEST(Teams, TheInvalidHandleIsIgnoredOrReported) {
  shmem_team_config_t config;
  shmem_team_destroy(SHMEM_TEAM_INVALID);
  EXPECT_EQ(shmem_team_my_pe(SHMEM_TEAM_INVALID), -1);
  EXPECT_EQ(shmem_team_n_pes(SHMEM_TEAM_INVALID), -1);
  EXPECT_NE(shmem_team_get_config(SHMEM_TEAM_INVALID, SHMEM_TEAM_NUM_CONTEXTS, &config), 0);
  EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_INVALID, 0, SHMEM_TEAM_WORLD), -1);
  EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, 0, SHMEM_TEAM_INVALID), -1);
  EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, -1, SHMEM_TEAM_WORLD), -1);
  EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, n_pes(), SHMEM_TEAM_WORLD), -1);

  shmem_team_t made[] = {SHMEM_TEAM_WORLD, SHMEM_TEAM_WORLD, SHMEM_TEAM_WORLD};
  EXPECT_NE(shmem_team_split_strided(SHMEM_TEAM_INVALID, 0, 1, 1, nullptr, 0, &made[0]), 0);
  EXPECT_NE(shmem_team_split_2d(SHMEM_TEAM_INVALID, 1, nullptr, 0, &made[1], nullptr, 0, &made[2]),
            0);
  for (shmem_team_t team : made)
    EXPECT_EQ(team, SHMEM_TEAM_INVALID);
}

// The teams leave out the last PE and the first in turn, so the PEs hold different sets of teams.
TEST(Teams, HundredsLiveAtOnceAndTheirPlacesAreReused) {
  std::vector<shmem_team_t> teams(300);
  const int size = std::max(1, n_pes() - 1);
  const auto make = [&](int i) { teams[i] = split(SHMEM_TEAM_WORLD, i % 2 % n_pes(), 1, size); };
  for (int i = 0; i < 300; i++)
    make(i);
  for (int i = 0; i < 300; i += 7) {
    shmem_team_destroy(teams[i]);
    make(i);
  }
  for (int i = 0; i < 300; i++) {
    if (teams[i] == SHMEM_TEAM_INVALID)
      continue;
    int count = i;
    EXPECT_EQ(shmem_int_sum_reduce(teams[i], &count, &count, 1), 0);
    EXPECT_EQ(count, i * size);
    shmem_team_destroy(teams[i]);
  }
}

} // namespace
} // namespace job
