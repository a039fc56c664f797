// Small batches as datagrams, on a network that loses, repeats, reorders or blocks them.
#include "../support/cluster.hpp"

#include <gtest/gtest.h>

namespace weft::simulated {
namespace {

using rma::Completion;

constexpr std::size_t largest_datagram = 200;

std::uint64_t fetch_add(Pe &pe, int to) {
  std::uint64_t earlier = 0;
  pe.channel.atomic(Pe::place(to, 0), {AtomicOp::add, 8, 1}, &earlier, Completion::blocking);
  return earlier;
}

// PE 0 counts on a word of each other PE in turn.
void count_on_others(Cluster &cluster, std::uint64_t count) {
  const std::uint64_t first = cluster[1].word(0);
  EXPECT_TRUE(cluster.run([&](Pe &pe) {
    for (int to = 1; pe.rank() == 0 && to < pe.size(); ++to)
      for (std::uint64_t done = 0; done < count; ++done)
        ASSERT_EQ(fetch_add(pe, to), first + done);
  }));
  EXPECT_EQ(cluster[1].word(0), first + count);
}

TEST(Datagrams, CarryLoneOperationsAndMessagesWithNoConnection) {
  Cluster cluster({.weather = {.most_latency = 5, .largest_datagram = largest_datagram}});
  count_on_others(cluster, 100);
  EXPECT_EQ(cluster[0].port.datagrams_sent + cluster[1].port.datagrams_sent, 200U);
  EXPECT_TRUE(cluster.run([&](Pe &pe) {
    std::uint64_t value = 0;
    if (pe.rank() == 1) {
      pe.mailbox.receive("a test", WorldPe{0}, mutable_bytes_of(value));
      EXPECT_EQ(value, 9U);
      return;
    }
    pe.put(1, 1, 9);
    pe.channel.quiet();
    pe.channel.get(mutable_bytes_of(value), Pe::place(1, 1), Completion::blocking);
    pe.mailbox.send("a test", WorldPe{1}, bytes_of(value));
  }));
  EXPECT_TRUE(cluster[0].port.connections.empty() && cluster[1].port.connections.empty());
}

TEST(Datagrams, EachOperationIsAppliedOnceWhateverBefallsThem) {
  for (unsigned seed = 1; seed <= 6; ++seed) {
    // Some take longer than their sender waits, so that both copies arrive, in either order.
    Cluster cluster({.hosts = 3,
                     .weather = {.seed = seed,
                                 .most_latency = seed % 2 ? 10U : 80U,
                                 .largest_datagram = largest_datagram,
                                 .datagrams_lost = 20,
                                 .datagrams_repeated = 20}});
    std::vector<std::uint64_t> fetched;
    for (int pe = 0; pe < 3; ++pe) {
      cluster[pe].network.datagram_policy.first_pause = 0;
      for (std::uint64_t thread = 1; thread <= 4; ++thread) // Each has a context of its own.
        cluster[pe].engine.fibers.start(thread, [&, pe] {
          rma::Channel &channel = cluster[pe].channels.take(rma::Ownership::shared);
          for (std::uint64_t done = 0, earlier = 0; pe > 0 && done < 50; ++done) {
            channel.atomic(Pe::place(0, 0), {AtomicOp::add, 8, 1}, &earlier, Completion::blocking);
            fetched.push_back(earlier);
          }
        });
    }
    EXPECT_TRUE(cluster.run());
    std::vector<std::uint64_t> expected(400);
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::sort(fetched);
    EXPECT_EQ(fetched, expected);
    EXPECT_EQ(cluster[0].word(0), 400U);
    EXPECT_GT(cluster[1].port.datagrams_sent, 100U);
    EXPECT_GT(cluster[1].port.messages_sent, 20U);
  }
}

TEST(Datagrams, ALostMessageIsSentAgainWithNoFurtherCall) {
  Cluster cluster({.weather = {.largest_datagram = largest_datagram, .datagrams_lost = 100}});
  int arrived = 0;
  cluster[1].network.subscribe([&](WorldPe, fabric::Target, Bytes) { ++arrived; });
  cluster[0].network.send(WorldPe{1}, {});
  cluster.run();
  EXPECT_EQ(arrived, 1);
  EXPECT_EQ(cluster[0].port.messages_sent, 1U);
}

TEST(Datagrams, FewAreTriedOnABlockedPathAndItIsTriedAgainLater) {
  for (const int blocked : {0, 1}) {
    Cluster cluster({.weather = {.most_latency = 3, .largest_datagram = largest_datagram}});
    cluster[blocked].port.blocks_datagrams = true;
    count_on_others(cluster, 3000);
    EXPECT_EQ(cluster[0].port.datagrams_sent, 3U);

    cluster[blocked].port.blocks_datagrams = false;
    count_on_others(cluster, 8000);
    const std::size_t reliably = cluster[0].port.messages_sent;
    count_on_others(cluster, 100);
    EXPECT_EQ(cluster[0].port.messages_sent, reliably);
  }
}

TEST(Datagrams, BehindAFirewallNewPeersAreSpared) {
  Cluster cluster({.hosts = 20,
                   .weather = {.most_latency = 3,
                               .largest_datagram = largest_datagram,
                               .datagrams_lost = 100}});
  count_on_others(cluster, 5);
  EXPECT_EQ(cluster[0].port.datagrams_sent, fabric::datagram_window);
}

// A thread that is held up between reading the clock and its review makes a later one due sooner.
TEST(Datagrams, EachIsSentAgainInWhateverOrderTheyFallDue) {
  fabric::DatagramPolicy policy;
  fabric::SentDatagrams sent(policy);
  const Clock::time_point early = Clock::now(), late = early + policy.resend_after / 2;
  for (const std::uint32_t number : {0, 1}) {
    ASSERT_TRUE(sent.admit(number, {}));
    EXPECT_TRUE(sent.take_overdue(number == 0 ? late : early).empty());
  }
  EXPECT_EQ(sent.take_overdue(early + policy.resend_after).size(), 1U);
  EXPECT_TRUE(sent.may_become_overdue());
  EXPECT_EQ(sent.take_overdue(late + policy.resend_after).size(), 1U);
  EXPECT_FALSE(sent.may_become_overdue());
}

TEST(Datagrams, OnlyAFewAreInFlight) {
  Cluster cluster({.weather = {.largest_datagram = largest_datagram}});
  cluster[1].port.is_stopped = true;
  for (int count = 0; count < 100; ++count)
    cluster[0].network.send(WorldPe{1}, {});
  cluster.run();
  EXPECT_EQ(cluster[0].port.datagrams_sent, fabric::datagram_window);
}

} // namespace
} // namespace weft::simulated
