// Creating and destroying contexts, and their sessions. Other files use contexts through routes().
#include "support/memory.hpp"

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Contexts);

TEST_P(Contexts, EveryCombinationOfOptionsWorks) {
  for (const long serialized : {0L, SHMEM_CTX_SERIALIZED})
    for (const long is_private : {0L, SHMEM_CTX_PRIVATE})
      for (const long no_store : {0L, SHMEM_CTX_NOSTORE}) {
        int *word = take<int>();
        shmem_ctx_t context;
        ASSERT_EQ(shmem_ctx_create(serialized | is_private | no_store, &context), 0);
        EXPECT_NE(context, SHMEM_CTX_INVALID);
        EXPECT_NE(context, SHMEM_CTX_DEFAULT);
        shmem_ctx_int_p(context, word, me(), next_pe());
        shmem_ctx_quiet(context);
        EXPECT_EQ(shmem_ctx_int_g(context, word, next_pe()), me());
        shmem_ctx_destroy(context);
      }
}

TEST_P(Contexts, TheDefaultHandleIsTheContextOfThePlainRoutines) {
  std::byte *block = take(MiB);
  shmem_ctx_putmem_nbi(SHMEM_CTX_DEFAULT, block, data_of(me()), MiB, next_pe());
  shmem_barrier_all();
  EXPECT_TRUE(holds(block, data_of(previous_pe()), MiB));
}

TEST_P(Contexts, DestroyCompletesWhatIsOutstanding) {
  std::byte *exposed = take(MiB), *inbox = take(MiB);
  std::memcpy(exposed, data_of(me()), MiB);
  shmem_barrier_all();
  Bytes got(MiB);
  shmem_ctx_t context;
  ASSERT_EQ(shmem_ctx_create(0, &context), 0);
  shmem_ctx_putmem_nbi(context, inbox, exposed, MiB, next_pe());
  shmem_ctx_getmem_nbi(context, got.data(), exposed, MiB, next_pe());
  shmem_ctx_destroy(context);
  EXPECT_TRUE(holds(got.data(), data_of(next_pe()), MiB));
  shmem_sync_all();
  EXPECT_TRUE(holds(inbox, data_of(previous_pe()), MiB));
}

// Creation is not collective, so each PE makes a different number.
TEST_P(Contexts, HundredsLiveThroughABarrier) {
  long *counter = variable(0L);
  std::vector<shmem_ctx_t> contexts(300 + me());
  for (shmem_ctx_t &context : contexts) {
    ASSERT_EQ(shmem_ctx_create(0, &context), 0);
    shmem_ctx_long_atomic_inc(context, counter, next_pe());
  }
  shmem_barrier_all();
  for (shmem_ctx_t context : contexts)
    shmem_ctx_destroy(context);
  shmem_sync_all();
  EXPECT_EQ(*counter, 300 + previous_pe());
}

TEST_P(Contexts, SessionsChangeNoResult) {
  constexpr int count = 200;
  const shmem_ctx_session_config_t config{.total_ops = count};
  shmem_ctx_t created;
  ASSERT_EQ(shmem_ctx_create(0, &created), 0);
  for (shmem_ctx_t context : {SHMEM_CTX_DEFAULT, created}) {
    long *words = take<long>(count), *counter = variable(0L);
    shmem_ctx_session_start(context, SHMEM_CTX_SESSION_BATCH, &config, SHMEM_CTX_SESSION_TOTAL_OPS);
    shmem_ctx_session_start(context, 0, nullptr, 0);
    for (int i = 0; i < count; i++) {
      shmem_ctx_long_p(context, &words[i], bits_of<long>(me(), i), next_pe());
      shmem_ctx_long_atomic_inc(context, counter, next_pe());
    }
    shmem_ctx_fence(context);
    EXPECT_EQ(shmem_ctx_long_atomic_fetch_inc(context, counter, next_pe()), count);
    shmem_ctx_session_stop(context);
    shmem_ctx_session_stop(context); // There is no session now, which is allowed.
    shmem_ctx_quiet(context);
    shmem_sync_all();
    EXPECT_TRUE(holds(words, data_of(previous_pe()), count * sizeof(long)));
  }
  shmem_ctx_destroy(created);
}

TEST(ContextHandles, KnowTheirTeam) {
  shmem_ctx_t of_world, of_shared;
  ASSERT_EQ(shmem_ctx_create(0, &of_world), 0);
  ASSERT_EQ(shmem_team_create_ctx(SHMEM_TEAM_SHARED, 0, &of_shared), 0);
  for (const auto &[context, expected] : {std::pair{SHMEM_CTX_DEFAULT, SHMEM_TEAM_WORLD},
                                          {of_world, SHMEM_TEAM_WORLD},
                                          {of_shared, SHMEM_TEAM_SHARED}}) {
    shmem_team_t team = SHMEM_TEAM_INVALID;
    EXPECT_EQ(shmem_ctx_get_team(context, &team), 0);
    EXPECT_EQ(team, expected);
  }
  shmem_ctx_destroy(of_world);
  shmem_ctx_destroy(of_shared);
}

TEST(ContextHandles, TheInvalidOneIsIgnoredOrReported) {
  shmem_ctx_fence(SHMEM_CTX_INVALID);
  shmem_ctx_quiet(SHMEM_CTX_INVALID);
  shmem_ctx_session_start(SHMEM_CTX_INVALID, 0, nullptr, 0);
  shmem_ctx_session_stop(SHMEM_CTX_INVALID);
  shmem_ctx_destroy(SHMEM_CTX_INVALID);

  shmem_team_t team = SHMEM_TEAM_WORLD;
  EXPECT_NE(shmem_ctx_get_team(SHMEM_CTX_INVALID, &team), 0);
  EXPECT_EQ(team, SHMEM_TEAM_INVALID);

  shmem_ctx_t context = SHMEM_CTX_DEFAULT;
  EXPECT_NE(shmem_team_create_ctx(SHMEM_TEAM_INVALID, 0, &context), 0);
  EXPECT_EQ(context, SHMEM_CTX_INVALID);
}

} // namespace
} // namespace job
