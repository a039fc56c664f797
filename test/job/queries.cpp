// Asking about the job, the library, and what can be reached.
#include "support/group.hpp"
#include "support/memory.hpp"

#include <cstdlib>

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Pointers);

TEST_P(Pointers, ReachExactlyThePesOfThisHost) {
  int *number = variable(me());
  EXPECT_EQ(shmem_ptr(number, me()), number);
  for (int pe = 0; pe < n_pes(); pe++) {
    const int *theirs = static_cast<int *>(shmem_ptr(number, pe));
    ASSERT_EQ(theirs != nullptr, shares_memory_with(pe)) << "PE " << pe;
    if (theirs != nullptr) {
      EXPECT_EQ(*theirs, pe);
    }
  }
}

TEST_P(Pointers, StoresThroughThemLand) {
  int *inbox = take<int>(n_pes());
  for (int pe = 0; pe < n_pes(); pe++)
    if (void *slot = shmem_ptr(&inbox[me()], pe))
      *static_cast<int *>(slot) = me();
  shmem_barrier_all();
  for (int pe = 0; pe < n_pes(); pe++)
    EXPECT_EQ(inbox[pe], shares_memory_with(pe) ? pe : blank_value<int>());
}

TEST_P(Pointers, TeamPtrUsesTheTeamsNumbers) {
  int *word = take<int>();
  for (const Group &group : teams())
    for (int rank = 0; rank < group.size; rank++)
      EXPECT_EQ(shmem_team_ptr(group.team, word, rank),
                group.rank() >= 0 ? shmem_ptr(word, group.world_pe(rank)) : nullptr)
          << group.name;
  for (int rank = 0; rank < shmem_team_n_pes(SHMEM_TEAM_SHARED); rank++)
    EXPECT_NE(shmem_team_ptr(SHMEM_TEAM_SHARED, word, rank), nullptr);
}

TEST_P(Pointers, OnlyPesOfTheJobAreAccessible) {
  int *word = take<int>();
  for (int pe = -1; pe <= n_pes(); pe++) {
    const int exists = pe >= 0 && pe < n_pes() ? 1 : 0;
    EXPECT_EQ(shmem_pe_accessible(pe), exists) << "PE " << pe;
    EXPECT_EQ(shmem_addr_accessible(word, pe), exists) << "PE " << pe;
  }
  EXPECT_EQ(shmem_ptr(word, -1), nullptr);
  EXPECT_EQ(shmem_ptr(word, n_pes()), nullptr);
}

TEST(Queries, PrivateMemoryIsNotAccessible) {
  int on_stack = 0;
  std::vector<int> on_heap(1);
  for (const int *address : {&on_stack, on_heap.data(), static_cast<int *>(nullptr)}) {
    EXPECT_EQ(shmem_addr_accessible(address, next_pe()), 0);
    EXPECT_EQ(shmem_ptr(address, next_pe()), nullptr);
  }
}

TEST(Queries, PesAreNumberedFromZero) {
  EXPECT_EQ(sum_over_pes(1L << shmem_my_pe()), (1L << shmem_n_pes()) - 1);
  EXPECT_EQ(_my_pe(), shmem_my_pe());
  EXPECT_EQ(_num_pes(), shmem_n_pes());
  // Without this, a launch that gave several jobs of one PE would pass every test.
  if (const char *launched = std::getenv("WEFT_TEST_PES")) {
    EXPECT_EQ(std::to_string(shmem_n_pes()), launched);
  }
}

TEST(Queries, TheLibraryNamesItself) {
  int major = 0, minor = 0;
  shmem_info_get_version(&major, &minor);
  EXPECT_EQ(major, 1);
  EXPECT_EQ(minor, 6);
  char name[SHMEM_MAX_NAME_LEN];
  std::memset(name, 'x', sizeof name);
  shmem_info_get_name(name);
  EXPECT_STREQ(name, "Weft");
}

TEST(Queries, InitialisingAgainChangesNothing) {
  auto *block = static_cast<int *>(shmem_malloc(sizeof(int)));
  ASSERT_NE(block, nullptr);
  *block = me();
  shmem_init();
  shmem_finalize();
  start_pes(0);

  int initialized = 0, level = -1;
  shmem_query_initialized(&initialized);
  ASSERT_NE(initialized, 0);
  shmem_query_thread(&level);
  EXPECT_EQ(level, SHMEM_THREAD_MULTIPLE);
  shmem_barrier_all();
  EXPECT_EQ(shmem_int_g(block, next_pe()), next_pe());
  shmem_free(block);
}

TEST(Queries, CacheAndProfilerControlsLeaveDataAlone) {
  static int word;
  shmem_pcontrol(0);
  shmem_set_cache_inv();
  shmem_set_cache_line_inv(&word);
  shmem_int_p(&word, me() + 1, next_pe());
  shmem_barrier_all();
  shmem_udcflush();
  shmem_udcflush_line(&word);
  shmem_clear_cache_line_inv(&word);
  shmem_clear_cache_inv();
  shmem_pcontrol(3, "for a profiler", 1.0);
  EXPECT_EQ(word, previous_pe() + 1);
}

} // namespace
} // namespace job
