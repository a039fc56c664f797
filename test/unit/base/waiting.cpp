// The doorbell, the ban on yields, and the biased lock.
#include "../support/cluster.hpp"
#include "base/biased_lock.hpp"
#include "base/yields.hpp"

#include <gtest/gtest.h>

#include <mutex>
#include <thread>

namespace weft {
namespace {

using namespace std::chrono_literals;

TEST(Doorbell, ARingEndsTheWaitWhetherItComesBeforeOrDuring) {
  for (const auto delay : {0ms, 20ms}) {
    Doorbell bell{};
    const Doorbell::Ticket ticket = bell.listen();
    EXPECT_FALSE(bell.has_rung(ticket));
    const std::jthread writer([&] {
      sleep_for(delay);
      bell.ring();
    });
    sleep_for(10ms);
    const auto limit = Clock::now() + 60s;
    bell.wait(ticket, 60s);
    EXPECT_LT(Clock::now(), limit);
    EXPECT_TRUE(bell.has_rung(ticket));
  }
}

TEST(Doorbell, RingsForEveryMessageOfANeighbourButNotForInquiries) {
  simulated::Cluster cluster({.hosts = 1, .pes_per_host = 2});
  Doorbell &bell = cluster[1].engine.doorbell;
  am::Messenger &sender = cluster[0].messenger;
  const std::array<std::byte, 100> body{};
  // The inbox comes first, and then the express line.
  for (unsigned count = 0; count < 2 * BiasedLock::turns_to_own; ++count) {
    const Doorbell::Ticket ticket = bell.listen();
    const am::Message message(am::Traffic::collective, 100, Bytes(body).first(count % 3 ? 8 : 100));
    if (!sender.try_express(WorldPe{1}, message, true))
      sender.send(WorldPe{1}, message, true);
    ASSERT_TRUE(bell.has_rung(ticket)) << count;
    std::array<std::byte, 100> into{};
    ASSERT_TRUE(cluster[1].receiver.await_directly(WorldPe{0}, am::Traffic::collective, 100,
                                                   MutableBytes(into)));
  }
  const Doorbell::Ticket ticket = bell.listen();
  sender.send(WorldPe{1}, {am::Traffic::inquiry, am::inquiry_tag, {}});
  EXPECT_FALSE(bell.has_rung(ticket));
}

TEST(Yields, AreBannedForLongerAfterEachRelapseUntilManyArePrompt) {
  Yields yields;
  const Clock::time_point now = Clock::now();
  const auto ban_after_late_one = [&] {
    yields.note_late(now);
    auto length = 0ms;
    while (yields.are_banned(now + length))
      ++length;
    return length.count();
  };
  EXPECT_FALSE(yields.are_banned(now));
  for (const int milliseconds : {1, 4, 16, 64, 256, 256})
    EXPECT_EQ(ban_after_late_one(), milliseconds);
  for (int count = 0; count < 300; ++count)
    yields.yield(1h);
  EXPECT_EQ(ban_after_late_one(), 1);
}

TEST(Yields, ALateOneIsNoticed) {
  Yields yields;
  const Clock::time_point before = Clock::now();
  yields.yield(-1s);
  EXPECT_TRUE(yields.are_banned(before));
}

TEST(BiasedLock, KeepsStrangersAndItsOwnerApart) {
  BiasedLock::allow_owners();
  BiasedLock lock;
  volatile std::uint64_t total = 0;
  std::atomic<std::uint64_t> turns = 0;
  const auto take_turn = [&] {
    const std::lock_guard guard(lock);
    total = total + 1;
  };
  // The threads swap parts each round. The stranger stays away until the other owns the lock, since
  // two that both keep taking it might never let either earn it.
  std::atomic<int> owned = 0, revoked = 0;
  const auto contend = [&](int self) {
    std::uint64_t own = 0;
    for (int round = 1; round <= 200; ++round, ++own) {
      if (round % 2 == self) {
        for (; revoked < round; ++own) {
          take_turn();
          if (BiasedLock::Owner *owner = lock.lock_if_owner()) {
            owner->unlock();
            owned = round;
          }
        }
        take_turn();
      } else {
        while (owned < round)
          std::this_thread::yield();
        take_turn();
        revoked = round;
      }
    }
    turns += own;
  };
  { const std::jthread first(contend, 0), second(contend, 1); }
  EXPECT_EQ(total, turns);
}

} // namespace
} // namespace weft
