// The budget of direct connections, and the traffic that partners relay beyond it.
#include "../support/cluster.hpp"
#include "../support/crowd.hpp"
#include "../support/operations.hpp"

#include <gtest/gtest.h>

namespace weft::simulated {
namespace {

constexpr Routine routes_test = "a test of routes";

Layout budgeted(int hosts, int pes_per_host, std::size_t budget, unsigned seed = 1) {
  return {.hosts = hosts,
          .pes_per_host = pes_per_host,
          .weather = {.seed = seed},
          .direct_connections = budget};
}

std::size_t most_connections(Cluster &cluster) {
  std::size_t most = 0;
  for (int pe = 0; pe < cluster.layout.size(); ++pe)
    most = std::max(most, cluster[pe].port.connections.size());
  return most;
}

// Every PE goes through the others in one order, so that all ask for the same few first.
void talk_to_all(Pe &pe) {
  constexpr std::size_t words = 200;
  const auto is_remote = [&](int other) {
    return !std::ranges::binary_search(pe.neighbours, WorldPe(other));
  };
  const std::vector<std::uint64_t> block(words, pe.rank() + 1);
  for (int to = 0; to < pe.size(); ++to) {
    if (!is_remote(to))
      continue;
    const fabric::Place place = Pe::place(to, pe.rank() * words);
    std::vector<std::uint64_t> got(words);
    pe.channel.put(place, std::as_bytes(std::span(block)), rma::Completion::deferred);
    pe.channel.quiet();
    pe.channel.get(std::as_writable_bytes(std::span(got)), place, rma::Completion::blocking);
    EXPECT_EQ(got, block);
    pe.mailbox.send(routes_test, WorldPe(to), bytes_of(pe.rank()));
  }
  for (int from = 0; from < pe.size(); ++from)
    if (int value = -1; is_remote(from)) {
      pe.mailbox.receive(routes_test, WorldPe(from), mutable_bytes_of(value));
      EXPECT_EQ(value, from);
      EXPECT_EQ(pe.word(from * words + words - 1), from + 1U);
    }
}

TEST(Routes, BothEndsKeepToTheBudgetWhenAllTalk) {
  for (const std::size_t budget : {0, 1, 4}) {
    Cluster cluster(budgeted(3, 8, budget));
    EXPECT_TRUE(cluster.run(talk_to_all));
    EXPECT_EQ(most_connections(cluster), budget + 2);
  }
}

TEST(Routes, AStencilsNeighboursConnectDirectlyAndThenNeedNoPartner) {
  // Each PE has one to either side on the other host, and neither is its partner.
  Cluster cluster(budgeted(2, 8, 2));
  const auto beside = [](int pe, int step) { return (pe / 8 + 1) % 2 * 8 + (pe + step) % 8; };
  const std::vector<std::uint64_t> halo(200, 1);
  const auto send_halos = [&](Pe &pe, std::size_t word) {
    for (const int step : {1, 7})
      pe.channel.put(Pe::place(beside(pe.rank(), step), word), std::as_bytes(std::span(halo)),
                     rma::Completion::deferred);
    pe.channel.quiet();
  };
  EXPECT_TRUE(cluster.run([&](Pe &pe) { send_halos(pe, 0); }));
  for (int pe = 0; pe < 16; ++pe)
    for (const int step : {1, 7})
      EXPECT_EQ(cluster[pe].network.route_to(WorldPe(beside(pe, step))), fabric::Route::direct);

  cluster[8].port.is_stopped = true;
  cluster[0].engine.fibers.start(0, [&] { send_halos(cluster[0], 1000); });
  EXPECT_TRUE(cluster.run());
  EXPECT_EQ(cluster[9].word(1199) + cluster[15].word(1199), 2U);
  cluster[8].port.is_stopped = false;
}

TEST(Routes, ScattersAndInquiriesLeaveTheBudgetUnused) {
  Cluster cluster(budgeted(2, 8, 1));
  EXPECT_TRUE(cluster.run([&](Pe &pe) {
    for (int to = 8; pe.rank() == 0 && to < 16; ++to)
      pe.add(to, 0);
    pe.channel.quiet();
    if (pe.rank() == 0)
      pe.messenger.send(WorldPe{9}, {am::Traffic::inquiry, am::inquiry_tag, {}});
  }));
  EXPECT_TRUE(cluster[9].receiver.probe(am::inquiry_tag, WorldPe{0}));
  for (int pe = 9; pe < 16; ++pe)
    EXPECT_EQ(cluster[0].network.route_to(WorldPe(pe)), fabric::Route::unchosen) << pe;
}

TEST(Routes, MessagesStayInOrderWhileARouteIsChosenAndWhileItsPesAreStopped) {
  constexpr long count = 3000; // More than an inbox holds.
  for (unsigned seed = 1; seed <= 4; ++seed) {
    Layout layout = budgeted(2, 2, seed % 2, seed);
    layout.weather.largest_datagram = 200;
    layout.weather.datagrams_lost = layout.weather.datagrams_repeated = 20;
    Cluster cluster(layout);
    cluster[seed <= 2 ? 2 : 3].port.is_stopped = true;
    long received = 0;
    EXPECT_FALSE(cluster.run([&](Pe &pe) {
      for (long value = 0; pe.rank() == 0 && value < count; ++value)
        pe.mailbox.send(routes_test, WorldPe{3}, bytes_of(value));
      for (long value = -1; pe.rank() == 3 && received < count; ++received) {
        const auto envelope = pe.mailbox.receive(routes_test, {}, mutable_bytes_of(value));
        ASSERT_EQ(envelope.from, WorldPe{0});
        ASSERT_EQ(value, received);
      }
    }));
    cluster[2].port.is_stopped = cluster[3].port.is_stopped = false;
    EXPECT_TRUE(cluster.run());
    EXPECT_EQ(received, count);
    EXPECT_EQ(cluster[0].messenger.counts().sent, cluster[3].messenger.counts().arrived);
  }
}

TEST(Routes, AStoppedTargetHoldsUpOnlyItsOwnMessages) {
  Cluster cluster(budgeted(2, 3, 0));
  cluster[4].port.is_stopped = true;
  long flooded = 0;
  constexpr long fit_in_credit = (am::Credit::promised + am::Credit::step) / 64;
  cluster[0].engine.fibers.start(1, [&] {
    for (; flooded < 2 * fit_in_credit; ++flooded)
      cluster[0].mailbox.send(routes_test, WorldPe{4}, bytes_of(flooded));
  });
  cluster.run();
  EXPECT_EQ(flooded, fit_in_credit);

  int value = 0;
  cluster[0].engine.fibers.start(2, [&] {
    cluster[0].mailbox.send(routes_test, WorldPe{5}, bytes_of(7));
    cluster[0].put(4, 0, 8);
    cluster[0].channel.quiet();
  });
  cluster[5].engine.fibers.start(
      2, [&] { cluster[5].mailbox.receive(routes_test, WorldPe{0}, mutable_bytes_of(value)); });
  cluster.run();
  EXPECT_EQ(value, 7);
  EXPECT_EQ(cluster[4].word(0), 8U);
  cluster[4].port.is_stopped = false;
  EXPECT_TRUE(cluster.run());
}

TEST(Routes, ARelayedAtomicWakesItsTarget) {
  Cluster cluster(budgeted(2, 3, 0));
  Doorbell &target = cluster[4].engine.doorbell, &bystander = cluster[5].engine.doorbell;
  const Doorbell::Ticket awaited = target.listen(), other = bystander.listen();
  cluster[0].add(4, 0);
  cluster.run();
  EXPECT_EQ(cluster[4].word(0), 1U);
  EXPECT_TRUE(target.has_rung(awaited));
  EXPECT_FALSE(bystander.has_rung(other));
}

TEST(Routes, EveryCollectiveIsRightThroughPartners) {
  for (const std::size_t budget : {0, 2})
    for (const std::size_t count : {1, 700}) {
      Cluster cluster(budgeted(3, 3, budget));
      EXPECT_TRUE(cluster.run([&](Pe &pe) {
        for (const auto &[name, operation] : collectives::checked::operations)
          operation(pe, count, false);
      }));
      EXPECT_LE(most_connections(cluster), budget + 2);
    }
}

// The route may turn direct in the middle, so that records carry one part and RMA the rest.
TEST(Routes, ALargeTransferIsCompleteWhenItReturns) {
  constexpr std::size_t words = 20000, block = 1200;
  for (unsigned seed = 1; seed <= 6; ++seed) {
    Layout layout = budgeted(2, 2, seed % 2, seed);
    layout.heap_size = 8 * words;
    Cluster cluster(layout);
    std::iota(&cluster[3].word(0), &cluster[3].word(words), 1);
    EXPECT_TRUE(cluster.run([&](Pe &pe) {
      std::vector<std::uint64_t> got(words);
      const MutableBytes dest = std::as_writable_bytes(std::span(got));
      if (pe.rank() != 0)
        return;
      if (seed <= 3)
        pe.channel.get(dest, Pe::place(3, 0), rma::Completion::blocking);
      else
        pe.channel.get_strided(dest.data(), Pe::place(3, 0), {block, 133, block, block});
      EXPECT_TRUE(std::ranges::equal(dest.first(133 * block), cluster[3].heap.first(133 * block)));
    }));
  }
}

TEST(Routes, APeKeepsToItsBudgetAmongAThousandHosts) {
  constexpr int hosts = 1000, per_host = 128;
  constexpr std::size_t budget = 16;
  Crowd crowd(hosts, per_host);
  const auto inbox = std::make_unique<node::Inbox>();
  const WorldPe me{0};
  const am::Host host{
      me, (hosts + 1) * per_host, {&me, 1}, [&](std::size_t) -> node::Inbox & { return *inbox; }};
  am::Handlers handlers;
  am::Router router(host, crowd.network, handlers);
  router.limit_connections(budget);

  // Every request is granted.
  std::vector<WorldPe> asked;
  crowd.on_message = [&](fabric::Target, Bytes message) {
    if (take<am::WireHeader>(message)->tag == am::Router::Request::kind.tag)
      asked.push_back(take<am::Router::Request>(message)->target);
  };
  rma::Channel &channel = crowd.channels.take(rma::Ownership::shared);
  for (int pe = per_host; pe < host.job_size; pe += 3) {
    router.send(WorldPe(pe), {am::Traffic::control, 1, {}});
    for (const WorldPe target : std::exchange(asked, {}))
      handlers.run(am::Router::Answer::kind.tag, {}, bytes_of(am::Router::Answer{target, 1}));
    channel.atomic({WorldPe(pe), {}}, {AtomicOp::add, 8, 1}, nullptr, rma::Completion::deferred);
    channel.quiet();
  }
  EXPECT_EQ(crowd.connections(), hosts + budget);
}

} // namespace
} // namespace weft::simulated
