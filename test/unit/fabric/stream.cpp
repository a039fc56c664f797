// Streams, flows and batches for hosts, on a network that reorders and pushes back.
#include "../support/cluster.hpp"
#include "../support/crowd.hpp"

#include <gtest/gtest.h>

namespace weft::simulated {
namespace {

using rma::Completion;

// Every way in which an operation can travel, each under several seeds.
std::vector<Layout> layouts(int hosts, int pes_per_host) {
  std::vector<Layout> all;
  for (unsigned seed = 1; seed <= 3; ++seed) {
    all.push_back({hosts, pes_per_host, {.seed = seed}});
    all.push_back({hosts, pes_per_host, {.seed = seed}, Aggregation::off});
    all.push_back(
        {hosts,
         pes_per_host,
         {.seed = seed, .largest_datagram = 200, .datagrams_lost = 20, .datagrams_repeated = 20}});
    all.push_back(
        {hosts, pes_per_host, {.seed = seed, .is_like_tcp = false, .acknowledges_early = true}});
  }
  return all;
}

void put_block(Pe &pe, int to, std::size_t word, std::size_t words, std::uint64_t value) {
  const std::vector<std::uint64_t> block(words, value);
  pe.channel.put(Pe::place(to, word), std::as_bytes(std::span(block)), Completion::blocking);
}

TEST(Stream, MessagesArriveOnceAndInOrderBeyondItsWindow) {
  for (const Layout &layout : layouts(2, 1)) {
    Cluster cluster(layout);
    std::vector<int> arrived;
    cluster[1].network.subscribe([&](WorldPe, fabric::Target, Bytes message) {
      arrived.push_back(take<int>(message).value());
    });
    std::vector<int> sent(3000);
    std::iota(sent.begin(), sent.end(), 0);
    for (const int value : sent)
      cluster[0].network.send(WorldPe{1}, bytes_of(value));
    EXPECT_EQ(cluster[0].port.messages_sent + cluster[0].port.datagrams_sent,
              fabric::Stream::window);
    cluster.run();
    EXPECT_EQ(arrived, sent);
    EXPECT_LT(cluster[1].port.messages_sent,
              cluster[0].port.messages_sent / (layout.weather.largest_datagram ? 4 : 8));
  }
}

TEST(Stream, EachGetHasItsOwnResultWhateverOrderTheRepliesTake) {
  for (const Layout &layout : layouts(2, 1)) {
    Cluster cluster(layout);
    std::vector<std::uint64_t> got(2000), expected;
    for (std::size_t index = 0; index < got.size(); ++index)
      expected.push_back(cluster[1].word(index) = index * 7);
    EXPECT_TRUE(cluster.run([&](Pe &pe) {
      for (std::size_t index = 0; pe.rank() == 0 && index < got.size(); ++index)
        pe.channel.get(mutable_bytes_of(got[index]), Pe::place(1, index), Completion::deferred);
      pe.channel.quiet();
      EXPECT_TRUE(pe.rank() != 0 || got == expected);
    }));
  }
}

TEST(Stream, PacketsThatFitNoBatchAreIgnored) {
  using Header = fabric::Stream::Header;
  Cluster cluster({});
  cluster[1].word(0) = 5;
  std::uint64_t got = 0;
  cluster[0].channel.get(mutable_bytes_of(got), Pe::place(1, 0), Completion::deferred);
  const std::array<std::byte, 9> nine{std::byte{7}};
  const auto forge = [&](Header header, std::size_t size) {
    header.number += fabric::Stream::first_number;
    header.applied += fabric::Stream::first_number;
    cluster[1].port.send(WorldPe{0}, {bytes_of(header), Bytes(nine).first(size)});
  };
  cluster[1].port.is_stopped = true;
  forge({Header::reply, 1, 0}, 8);
  forge({Header::reply, 0, 0}, 9);
  forge({Header::acknowledgement, 0, 2}, 0);
  forge({Header::batch, fabric::Stream::window, 0}, 0);
  cluster.run();
  EXPECT_EQ(got, 0U);
  EXPECT_FALSE(cluster[0].channels.are_quiet());
  cluster[1].port.is_stopped = false;
  cluster.run();
  EXPECT_EQ(got, 5U);
  EXPECT_TRUE(cluster[0].channels.are_quiet());
}

// Those, and the same with all traffic relayed, or relayed until a connection has been granted.
std::vector<Layout> layouts_with_relays(int hosts, int pes_per_host) {
  std::vector<Layout> all = layouts(hosts, pes_per_host);
  for (Layout layout : layouts(hosts, pes_per_host))
    for (const std::size_t budget : {0, 1})
      if (layout.direct_connections = budget; layout.aggregation != Aggregation::off)
        all.push_back(layout);
  return all;
}

// Each round overwrites the same words by another route, so any overtaking leaves an old value.
TEST(Flow, AFenceOrdersEveryPairOfRoutes) {
  for (const Layout &layout : layouts_with_relays(2, 4)) {
    Cluster cluster(layout);
    EXPECT_TRUE(cluster.run([&](Pe &pe) {
      std::mt19937 random(layout.weather.seed);
      for (std::uint64_t value = 1; pe.rank() == 0 && value < 600; ++value) {
        if (random() % 8 == 0) // The context takes to batches for the host, and later leaves them.
          for (int other = 4; other < 8; ++other)
            pe.add(other, 1000);
        put_block(pe, 5, 0, random() % 2 ? 1 : 200, value);
        pe.channel.fence();
        if (value % 3 != 0)
          continue;
        pe.channel.quiet();
        ASSERT_EQ(cluster[5].word(0), value);
      }
    }));
  }
}

TEST(Flow, ASignalOrAMessageFollowsItsData) {
  for (const Layout &layout : layouts_with_relays(2, 2)) {
    Cluster cluster(layout);
    const std::vector<std::uint64_t> data(600, 9);
    EXPECT_TRUE(cluster.run([&](Pe &pe) {
      for (std::uint64_t round = 0; round < 12 && (pe.rank() == 0 || pe.rank() == 3); ++round) {
        const std::size_t first = 1 + round * data.size();
        const Bytes source = std::as_bytes(std::span(data).first(round % 3 ? data.size() : 2));
        const am::Message notice = am::notice_message(round);
        if (pe.rank() == 0 && round % 2)
          pe.channel.put_signal(Pe::place(3, first), source, Pe::place(3, 0),
                                {AtomicOp::add, 8, 1UL << round}, Completion::deferred);
        else if (pe.rank() == 0)
          pe.channel.put_with_message(Pe::place(3, first), source, bytes_of(notice.wire_header()),
                                      notice.body);
        else if (round % 2)
          pe.wait_until([&] { return pe.word(0) >> round & 1; });
        else
          EXPECT_EQ(pe.mailbox.await_notice("a test").id, round);
        EXPECT_TRUE(pe.rank() == 0 || pe.word(first + source.size() / 8 - 1) == 9) << round;
      }
    }));
  }
}

TEST(Flow, NeitherAFenceNorASignalWaitsForTheTarget) {
  for (const Layout &layout : layouts(2, 1)) {
    Cluster cluster(layout);
    cluster[1].port.is_stopped = true;
    const std::vector<std::uint64_t> data(1000, 9);
    EXPECT_FALSE(cluster.run([&](Pe &pe) {
      for (std::uint64_t value = 1; pe.rank() == 0 && value <= 10; ++value) {
        put_block(pe, 1, 1, 100, value);
        pe.channel.fence();
        pe.channel.put_signal(Pe::place(1, 200), std::as_bytes(std::span(data)), Pe::place(1, 0),
                              {AtomicOp::add, 8, 1}, Completion::deferred);
      }
    }));
    EXPECT_FALSE(cluster[0].engine.fibers.has_tasks());
    cluster[1].port.is_stopped = false;
    EXPECT_TRUE(cluster.run());
    EXPECT_EQ(cluster[1].word(0), 10U);
    EXPECT_EQ(cluster[1].word(100), 10U);
  }
}

TEST(Flow, AQuietForOnePeWaitsForNoOtherEvenOnItsHost) {
  for (const Layout &layout : layouts(2, 2))
    for (const int stopped : {2, 3}) {
      Cluster cluster(layout);
      cluster[stopped].port.is_stopped = true;
      const auto running = WorldPe(5 - stopped);
      bool has_returned = false;
      cluster.run([&](Pe &pe) {
        for (const int to : {stopped, number(running)})
          if (pe.rank() == 0) {
            pe.add(to, 0);
            pe.add(to, 0);
            put_block(pe, to, 1, 100, 7);
          }
        pe.channel.quiet({&running, 1});
        has_returned |= pe.rank() == 0;
      });
      EXPECT_TRUE(has_returned);
      EXPECT_EQ(cluster[number(running)].word(0) + cluster[number(running)].word(100), 9U);
      EXPECT_FALSE(cluster[0].channels.are_quiet());
      cluster[stopped].port.is_stopped = false;
      EXPECT_TRUE(cluster.run());
    }
}

// Every PE adds to every word of every PE on another host, in several rounds.
void scatter(Cluster &cluster, std::size_t words) {
  const int per_host = cluster.layout.pes_per_host;
  EXPECT_TRUE(cluster.run([&](Pe &pe) {
    for (int round = 0; round < 3; ++round) {
      for (std::size_t word = 0; word < words; ++word)
        for (int step = 0; step < pe.size(); ++step)
          if (const int to = (step + 5 * round) % pe.size(); to / per_host != pe.rank() / per_host)
            pe.add(to, word);
      pe.channel.quiet();
    }
  }));
  for (int pe = 0; pe < cluster.layout.size(); ++pe)
    EXPECT_EQ(cluster[pe].word(words - 1), 3U * (cluster.layout.size() - per_host));
}

TEST(HostBatches, AScatterNeedsOnlyAPartnerOnEachHost) {
  Cluster cluster({.hosts = 3, .pes_per_host = 16});
  scatter(cluster, 20);
  for (int pe = 0; pe < cluster.layout.size(); ++pe)
    EXPECT_EQ(cluster[pe].port.connections.size(), 2U) << pe;
}

TEST(HostBatches, PartnersTakeTurnsWhateverTheLayout) {
  for (const std::vector<int> &firsts :
       {std::vector{0, 0, 0, 3, 3, 3, 6}, {0, 1, 0, 1, 0, 1, 1}, {0, 1, 1, 1, 4, 4, 4}}) {
    std::vector<WorldPe> leaders(firsts.size());
    std::ranges::transform(firsts, leaders.begin(), [](int pe) { return WorldPe(pe); });
    std::map<WorldPe, int> turns;
    for (int me = 0; me < 7; ++me) {
      const fabric::Hosts hosts(WorldPe(me), leaders);
      const auto [host, target] = hosts.seat_of(WorldPe{5});
      EXPECT_EQ(target, fabric::target_at(std::count(&firsts[0], &firsts[5], firsts[5])));
      EXPECT_EQ(leaders[number(hosts.partner_on(host))], leaders[5]);
      ++turns[hosts.partner_on(host)];
    }
    EXPECT_EQ(std::ssize(turns), std::ranges::count(firsts, firsts[5]));
  }
}

TEST(HostBatches, CanBeSentToEachPeInstead) {
  Cluster cluster({.hosts = 2, .pes_per_host = 8, .aggregates_by_host = false});
  scatter(cluster, 20);
  EXPECT_EQ(cluster[3].port.connections.size(), 8U);
}

TEST(HostBatches, ALoneOperationAfterAScatterNeedsNoPartner) {
  Cluster cluster({.hosts = 2, .pes_per_host = 4});
  scatter(cluster, 20);
  cluster[4].port.is_stopped = true;
  cluster.run([&](Pe &pe) {
    for (int to = 5; pe.rank() == 0 && to < 8; ++to) {
      pe.put(to, 100, 1);
      pe.channel.quiet();
    }
  });
  EXPECT_EQ(cluster[7].word(100), 1U);
  cluster[4].port.is_stopped = false;
  EXPECT_TRUE(cluster.run());
}

TEST(HostBatches, LargeTransfersAfterAScatterWaitForNoOtherPe) {
  Cluster cluster({.hosts = 2, .pes_per_host = 4});
  scatter(cluster, 20);
  cluster[6].port.is_stopped = true;
  bool has_returned = false;
  cluster.run([&](Pe &pe) {
    if (const WorldPe running{5}; pe.rank() == 0) {
      put_block(pe, 6, 100, 125, 1);
      put_block(pe, 5, 100, 125, 1);
      pe.channel.quiet({&running, 1});
      has_returned = true;
    }
  });
  EXPECT_TRUE(has_returned);
  cluster[6].port.is_stopped = false;
  EXPECT_TRUE(cluster.run());
}

TEST(HostBatches, AnotherThreadsTransfersDoNotStarveANotice) {
  Cluster cluster({.hosts = 2, .pes_per_host = 4});
  Pe &sender = cluster[0];
  bool has_notified = false;
  int transfers = 0;
  sender.engine.fibers.start(1, [&] {
    for (int to = 4; to < 8; ++to)
      sender.add(to, 0);
    for (; !has_notified && transfers < 5000; ++transfers)
      put_block(sender, 5, 100, 125, 1);
  });
  sender.engine.fibers.start(2, [&] {
    const std::uint64_t id = 1;
    const am::Message notice = am::notice_message(id);
    sender.channel.put_with_message(Pe::place(6, 0), {}, bytes_of(notice.wire_header()),
                                    notice.body);
    has_notified = true;
  });
  EXPECT_TRUE(cluster.run());
  EXPECT_LT(transfers, 1000);
}

TEST(HostBatches, LeaveWithNoFurtherCallWhileAnotherThreadPolls) {
  for (const bool has_grown_old : {false, true}) {
    Cluster cluster({.hosts = 2, .pes_per_host = 4});
    if (has_grown_old)
      cluster[0].engine.hold_per_batch = {};
    cluster.run([&](Pe &pe) {
      for (int to = 4; pe.rank() == 0 && to < 8; ++to)
        pe.put(to, 0, 1);
      weft::wait_until([&] { return cluster[7].word(0) == 1; });
    });
    EXPECT_EQ(cluster[7].word(0), has_grown_old);
    const std::size_t sent = cluster[0].port.messages_sent;
    cluster[0].network.serve(cluster[0].port, Program::is_near);
    EXPECT_EQ(cluster[0].port.messages_sent, sent);
    cluster[0].network.serve(cluster[0].port, Program::is_away);
    EXPECT_TRUE(cluster.run());
  }
}

TEST(HostBatches, FillAsWellForAThousandHostsInBoundedMemory) {
  Crowd crowd(1000, 100);
  crowd.engine.hold_per_batch = std::chrono::hours(1);
  rma::Channel &channel = crowd.channels.take(rma::Ownership::shared);
  crowd.scatter_adds(channel, 1500000);
  EXPECT_EQ(crowd.adds, 1500000U);
  EXPECT_GE(crowd.adds / crowd.messages, 500U);
  EXPECT_LE(crowd.connections(), 1000U);
  EXPECT_LT(crowd.most_memory, 64_MiB);
}

TEST(HostBatches, MemoryStaysBoundedWithMoreHostsThanBuffers) {
  Crowd crowd(10000, 2);
  crowd.scatter_adds(crowd.channels.take(rma::Ownership::shared), 30000);
  EXPECT_EQ(crowd.adds, 30000U);
  EXPECT_LT(crowd.most_memory, 64_MiB);
}

} // namespace
} // namespace weft::simulated
