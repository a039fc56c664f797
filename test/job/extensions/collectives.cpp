// Collectives that return a request, and teams made by colour. Reductions of every type are in
// reductions.cpp.
#include "../support/group.hpp"
#include "../support/memory.hpp"
#include "../support/types.hpp"

#include <algorithm>
#include <numeric>

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(StartedCollectives);

template <class T>
void check_moves(const Group &group, size_t count,
                 shmemx_request_t (*broadcast)(shmem_team_t, T *, const T *, size_t, int),
                 shmemx_request_t (*alltoall)(shmem_team_t, T *, const T *, size_t)) {
  SCOPED_TRACE(testing::Message() << count << " on " << group.name);
  size_t size = count;
  if constexpr (!std::is_void_v<T>)
    size *= sizeof(T);
  void *source = take(size * n_pes()), *copy = take(size), *blocks = take(size * n_pes());
  std::memcpy(source, data_of(me()), size * n_pes());
  if (!group.join())
    return;
  const int root = group.size - 1;
  shmemx_request_t requests[] = {
      broadcast(group.team, static_cast<T *>(copy), static_cast<T *>(source), count, root),
      alltoall(group.team, static_cast<T *>(blocks), static_cast<T *>(source), count)};
  shmemx_request_wait_all(requests, 2, nullptr);

  const std::byte *roots = data_of(group.world_pe(root));
  EXPECT_TRUE(holds_only(copy, Bytes(roots, roots + size)));
  Bytes expected;
  for (int rank = 0; rank < group.size; rank++)
    std::copy_n(data_of(group.world_pe(rank)) + group.rank() * size, size,
                std::back_inserter(expected));
  EXPECT_TRUE(holds_only(blocks, expected));
}

TEST_P(StartedCollectives, EveryType) {
#define MOVES(name, T)                                                                             \
  check_moves(world(), 3, shmemx_##name##_request_broadcast, shmemx_##name##_request_alltoall);
  RMA_TYPES(MOVES)
}

TEST_P(StartedCollectives, SizesOnEveryTeam) {
  for (const Group &team : teams()) {
    for (const size_t size : {size_t{0}, size_t{9}, 70 * KiB})
      check_moves(team, size, shmemx_request_broadcastmem, shmemx_request_alltoallmem);
    recycle();
  }
}

TEST_P(StartedCollectives, StartedBarrierWaitsForAllAndCompletesTheirPuts) {
  long *word = take<long>();
  shmemx_request_t request = SHMEMX_REQUEST_NULL;
  const auto put_and_start = [&] {
    shmem_long_p(word, me(), next_pe());
    request = shmemx_request_barrier(SHMEM_TEAM_WORLD);
  };
  if (me() != 0) {
    put_and_start();
    dawdle();
    EXPECT_EQ(shmemx_request_test(&request, nullptr), 0);
  }
  shmem_sync_all(); // A blocking one does not match it.
  if (me() == 0)
    put_and_start();
  shmemx_request_wait(&request, nullptr);
  EXPECT_EQ(*word, previous_pe());
}

// PE 0 makes no call until the last PE has its result.
TEST_P(StartedCollectives, StartedSumAdvancesWhileAMemberComputes) {
  constexpr size_t count = 20000;
  long *terms = take<long>(count), *sums = take<long>(count), *finished = variable(0L);
  std::fill_n(terms, count, me() + 1);
  shmemx_request_t request = shmemx_long_request_sum_reduce(SHMEM_TEAM_WORLD, sums, terms, count);
  if (me() == last_pe()) {
    shmemx_request_wait(&request, nullptr);
    shmem_long_atomic_set(finished, 1, 0);
  }
  while (me() == 0 && __atomic_load_n(finished, __ATOMIC_ACQUIRE) == 0)
    dawdle();
  shmemx_request_wait(&request, nullptr);
  EXPECT_EQ(std::count(sums, sums + count, n_pes() * (n_pes() + 1) / 2), count);
}

TEST_P(StartedCollectives, SeveralTeamsMayBeStartedInAnyOrder) {
  int *term = variable(me()), *sums = take<int>(2);
  shmemx_request_t requests[2];
  for (const int index : {me() % 2, 1 - me() % 2})
    requests[index] = shmemx_int_request_sum_reduce(teams()[index].team, &sums[index], term, 1);
  shmemx_request_wait_all(requests, 2, nullptr);
  EXPECT_EQ(std::count(sums, sums + 2, n_pes() * last_pe() / 2), 2);
}

SUITE_ON_EACH_SEGMENT(ColouredTeams);

// The members are those expected, by translation, in collectives small and large, and in a context.
void check_members(shmem_team_t team, const std::vector<int> &members, int *space) {
  const int size = static_cast<int>(members.size());
  const int rank = static_cast<int>(std::ranges::find(members, me()) - members.begin());
  EXPECT_EQ(std::pair(shmem_team_my_pe(team), shmem_team_n_pes(team)), std::pair(rank, size));
  for (int other = 0; other < size; other++) {
    EXPECT_EQ(shmem_team_translate_pe(team, other, SHMEM_TEAM_WORLD), members[other]);
    EXPECT_EQ(shmem_team_translate_pe(SHMEM_TEAM_WORLD, members[other], team), other);
  }
  for (const int count : {1, 5000}) {
    int *own = space, *all = space + count;
    std::fill_n(own, count, me());
    shmem_team_sync(team);
    shmem_int_fcollect(team, all, own, count);
    for (int other = 0; other < size; other++)
      EXPECT_EQ(all[(other + 1) * count - 1], members[other]);
    shmem_team_sync(team);
    shmem_int_max_reduce(team, all, own, count);
    EXPECT_EQ(all[count - 1], std::ranges::max(members));
  }
  shmem_ctx_t context;
  ASSERT_EQ(shmem_team_create_ctx(team, 0, &context), 0);
  EXPECT_EQ(shmem_ctx_int_g(context, space, size - 1), members.back());
  shmem_ctx_destroy(context);
  shmem_team_sync(team);
}

TEST_P(ColouredTeams, HaveAnyMembersInAnyOrder) {
  int *space = take<int>(5000 * (n_pes() + 1));
  const auto color_of = [](int pe) { return pe == 3 ? -1 : pe == 4 || pe == 7 ? 900 : 0; };
  const auto key_of = [](int pe) { return -(pe % 2) - pe % 5 / 4; };
  std::vector<int> members;
  for (int pe = 0; pe < n_pes(); pe++)
    if (color_of(pe) == color_of(me()))
      members.push_back(pe);
  std::ranges::stable_sort(members, {}, key_of);

  shmem_team_t team, reversed;
  ASSERT_EQ(
      shmemx_team_split_color(SHMEM_TEAM_WORLD, color_of(me()), key_of(me()), nullptr, 0, &team),
      0);
  EXPECT_EQ(team == SHMEM_TEAM_INVALID, me() == 3);
  if (team == SHMEM_TEAM_INVALID)
    return;
  check_members(team, members, space);

  const int size = shmem_team_n_pes(team);
  ASSERT_EQ(shmem_team_split_strided(team, size - 1, -1, size, nullptr, 0, &reversed), 0);
  shmem_team_destroy(team);
  std::ranges::reverse(members);
  check_members(reversed, members, space);
  shmem_team_destroy(reversed);
}

TEST_P(ColouredTeams, FromAListNeedOnlyTheirMembers) {
  int *space = take<int>(5000 * (n_pes() + 1));
  std::vector<int> members;
  for (int pe = last_pe(); pe >= 0; pe--)
    if (pe != 1)
      members.insert(members.begin() + std::ssize(members) / 2, pe);
  if (me() == 1)
    return;
  // Two from one list are different teams, so their collectives may cross.
  shmem_team_t made[2];
  for (shmem_team_t &team : made)
    ASSERT_EQ(
        shmemx_team_create(members.data(), static_cast<int>(members.size()), nullptr, 0, &team), 0);
  shmemx_request_t barriers[] = {shmemx_request_barrier(made[me() % 2]),
                                 shmemx_request_barrier(made[1 - me() % 2])};
  shmemx_request_wait_all(barriers, 2, nullptr);
  for (shmem_team_t team : made) {
    check_members(team, members, space);
    shmem_team_destroy(team);
  }
}

TEST(ListedTeams, DoNotShareMailWithASplitOfAShorterList) {
  if (n_pes() < 2 || me() > 1)
    return;
  const int pes[] = {0, 1};
  shmem_team_t alone, part = SHMEM_TEAM_INVALID, pair;
  shmemx_team_create(pes, 1, nullptr, 0, &alone);
  shmemx_team_create(pes, 2, nullptr, 0, &pair);
  if (me() == 0) {
    shmem_team_split_strided(alone, 0, 1, 1, nullptr, 0, &part);
    shmemx_team_send(part, nullptr, 0, 0, 0);
    EXPECT_EQ(shmemx_team_probe(pair, SHMEMX_ANY_PE, 0, nullptr), 0);
    shmemx_team_recv(part, nullptr, 0, 0, 0, nullptr);
  }
  for (shmem_team_t team : {part, alone, pair})
    shmem_team_destroy(team);
}

TEST_P(ColouredTeams, FromListsAreMadeAndUsedInTwoThreadsAtOnce) {
  long *tickets = variable(0L), *terms = take<long>(2 * size_t(n_pes()));
  in_threads([&](int thread) {
    if (thread >= std::min(n_pes(), 2))
      return;
    std::vector<int> pes(n_pes());
    std::iota(pes.begin(), pes.end(), 0);
    std::rotate(pes.begin(), pes.begin() + thread, pes.end());
    shmem_team_t team;
    shmemx_team_create(pes.data(), n_pes(), nullptr, 0, &team);
    // The tickets are all different, so their sum is known only for both threads together.
    long *own = terms + thread * size_t(n_pes());
    const long one = 1;
    shmemx_atomic_fetch_accumulate(own, tickets, &one, 1, SHMEMX_OP_SUM, 0);
    std::fill(own + 1, own + n_pes(), own[0]);
    shmemx_sum_reduce_scatter(team, own, own, 1);
    shmem_team_destroy(team);
  });
  const long count = long{std::min(n_pes(), 2)} * n_pes();
  EXPECT_EQ(terms[0] + (n_pes() > 1 ? terms[n_pes()] : 0), count * (count - 1) / 2);
}

TEST_P(ColouredTeams, ByCraysNames) {
  int *space = take<int>(5000 * (n_pes() + 1));
  std::vector<int> members;
  for (int pe = last_pe() / 2 * 2; pe >= 0; pe -= 2)
    members.push_back(pe);
  shmem_team_t even = SHMEM_TEAM_WORLD, reversed = SHMEM_TEAM_INVALID;
  shmemx_team_create_strided(0, 2, static_cast<int>(members.size()), &even);
  ASSERT_EQ(even == SHMEM_TEAM_INVALID, me() % 2 == 1);
  if (me() % 2 == 1)
    return;
  shmemx_team_split(even, 0, -me(), &reversed);
  shmemx_team_destroy(&even);
  EXPECT_EQ(even, SHMEM_TEAM_INVALID);
  check_members(reversed, members, space);
  shmemx_team_destroy(&reversed);
}

TEST(ColouredTeam, OfAnInvalidParentIsInvalid) {
  shmem_team_t team = SHMEM_TEAM_WORLD;
  EXPECT_NE(shmemx_team_split_color(SHMEM_TEAM_INVALID, 0, 0, nullptr, 0, &team), 0);
  EXPECT_EQ(team, SHMEM_TEAM_INVALID);
}

TEST(InitAttributes, NestWithinAJobThatTheyDescribe) {
  const shmemx_init_attr_t attr{me(), n_pes(), [](auto...) { return 1; }, nullptr};
  int provided = -1;
  EXPECT_EQ(shmemx_init_attr(&attr, SHMEM_THREAD_SINGLE, &provided), 0);
  EXPECT_EQ(provided, SHMEM_THREAD_MULTIPLE);
  shmem_finalize();
  EXPECT_EQ(sum_over_pes(1), n_pes());
}

} // namespace
} // namespace job
