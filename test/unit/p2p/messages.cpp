// The matcher, credit, rendezvous and collectives, within and between simulated hosts.
#include "../support/cluster.hpp"
#include "../support/operations.hpp"

#include <gtest/gtest.h>

namespace weft::simulated {
namespace {

constexpr Routine test = "a test";
constexpr long fit_in_promise = am::Credit::promised / 64; // Of 8 bytes each.

// PE 1 is PE 0's neighbour, or is on another host.
const Layout two_routes[] = {{.hosts = 1, .pes_per_host = 3}, {.hosts = 3, .pes_per_host = 1}};

void send_number(Pe &pe, int to, long value) {
  pe.mailbox.send(test, WorldPe(to), bytes_of(value));
}

long receive_number(Pe &pe, std::optional<WorldPe> from) {
  long value = -1;
  pe.mailbox.receive(test, from, mutable_bytes_of(value));
  return value;
}

TEST(Simulated, EveryCollectiveIsRightOnEveryShape) {
  unsigned seed = 0;
  for (const auto &[hosts, per_host] : {std::pair(5, 1), {3, 2}, {2, 10}, {1, 19}})
    for (const std::size_t count : {1, 700}) {
      Cluster cluster({hosts, per_host, {.seed = ++seed}});
      EXPECT_TRUE(cluster.run([&](Pe &pe) {
        for (const auto &[name, operation] : collectives::checked::operations)
          operation(pe, count, false);
      })) << hosts
          << " hosts";
    }
}

TEST(Simulated, ALargeAllToAllHasSeveralTransfersInFlight) {
  constexpr std::size_t block = 64_KiB;
  Cluster cluster({.hosts = 6,
                   .weather = {.least_latency = 20, .largest_message = 16_KiB},
                   .heap_size = 12 * block});
  EXPECT_TRUE(cluster.run([&](Pe &pe) {
    const MutableBytes source = pe.heap.first(6 * block), dest = pe.heap.last(6 * block);
    std::ranges::fill(source, std::byte(pe.rank()));
    collectives::alltoall(pe, dest.data(), source);
    for (int from = 0; from < 6; ++from)
      EXPECT_EQ(std::ranges::count(dest.subspan(from * block, block), std::byte(from)), block);
    EXPECT_EQ(pe.port.most_rma_in_flight, 5U);
  }));
}

TEST(Simulated, LargeMessagesArriveFromAnyMemory) {
  for (Layout layout : two_routes)
    for (const bool is_symmetric : {false, true}) {
      layout.heap_size = 100_KiB;
      Cluster cluster(layout);
      EXPECT_TRUE(cluster.run([&](Pe &pe) {
        std::vector<std::byte> own(pe.heap.size()), got(own.size());
        const MutableBytes source = is_symmetric ? pe.heap : own;
        std::ranges::fill(source, std::byte(pe.rank() + 1));
        p2p::StartedReceive receive(test, std::nullopt, got);
        pe.mailbox.start(receive);
        pe.mailbox.send(test, WorldPe(pe.after(1)), source);
        pe.wait_until([&] { return receive.is_done.load(); });
        EXPECT_EQ(std::ranges::count(got, std::byte(pe.before(1) + 1)), got.size());
      }));
    }
}

TEST(Credit, HoldsASenderBackOnlyWhileItsReceiverComputes) {
  for (const Layout &layout : two_routes) {
    Cluster cluster(layout);
    cluster[1].is_computing = true;
    long sent = 0;
    EXPECT_FALSE(cluster.run([&](Pe &pe) {
      for (; pe.rank() == 0 && sent < 3 * fit_in_promise; ++sent)
        send_number(pe, 1, sent);
    }));
    EXPECT_GE(sent, fit_in_promise);
    EXPECT_LT(sent, 2 * fit_in_promise);
    cluster[1].is_computing = false;
    EXPECT_TRUE(cluster.run());
  }
}

TEST(Credit, AFloodHoldsUpNeitherACollectiveNorAnotherSender) {
  for (const Layout &layout : two_routes) {
    Cluster cluster(layout);
    EXPECT_TRUE(cluster.run([&](Pe &pe) {
      for (long value = 0; pe.rank() == 0 && value < 2 * fit_in_promise; ++value)
        send_number(pe, 1, value);
      collectives::barrier(pe);
      if (pe.rank() == 2)
        send_number(pe, 1, 77);
      if (pe.rank() != 1)
        return;
      EXPECT_EQ(receive_number(pe, WorldPe{2}), 77);
      for (long value = 0; value < 2 * fit_in_promise; ++value)
        ASSERT_EQ(receive_number(pe, std::nullopt), value);
    }));
  }
}

TEST(Credit, StopsAtTheLimitAndResumesAsTheProgramReceives) {
  for (Layout layout : two_routes) {
    layout.unexpected_limit = 2_MiB;
    Cluster cluster(layout);
    long sent = 0;
    bool may_receive = false;
    EXPECT_FALSE(cluster.run([&](Pe &pe) {
      for (; pe.rank() == 0 && sent < 4 * fit_in_promise; ++sent)
        send_number(pe, 1, sent);
      pe.wait_until([&] { return may_receive; });
      for (long value = 0; pe.rank() == 1 && value < 4 * fit_in_promise; ++value)
        ASSERT_EQ(receive_number(pe, WorldPe{0}), value);
    }));
    EXPECT_EQ(sent / fit_in_promise, 2);
    EXPECT_TRUE(cluster[1].receiver.is_at_limit());
    may_receive = true;
    EXPECT_TRUE(cluster.run());
  }
}

TEST(Credit, ABroadcastsRootCannotRunFarAhead) {
  for (const Layout &layout : two_routes) {
    Cluster cluster(layout);
    int rounds = 0;
    bool may_join = false;
    EXPECT_FALSE(cluster.run([&](Pe &pe) {
      pe.wait_until([&] { return may_join || pe.rank() == 0; });
      for (int round = 0; round < 4000; ++round, rounds += pe.rank() == 0)
        collectives::broadcast(pe, pe.heap.first(900), pe.heap.first(900), 0);
    }));
    EXPECT_LT(rounds, 2000);
    may_join = true;
    EXPECT_TRUE(cluster.run());
  }
}

// Against a list that is searched from its start.
TEST(Matcher, AgreesWithTheRuleInAnyOrderOfEvents) {
  struct Receive {
    int value = -1;
    std::optional<p2p::PostedReceive> posted;
  };
  struct Sent {
    int from;
    std::uint64_t tag;
    int value;
  };
  p2p::Matcher matcher;
  std::deque<p2p::Matcher::Source> sources;
  for (int pe = 0; pe < 3; ++pe)
    sources.emplace_back(WorldPe(pe));
  const auto source_of = [&](const Receive &receive) {
    return receive.posted->from ? &sources[number(*receive.posted->from)] : nullptr;
  };
  const auto fits = [](const Receive &receive, const Sent &sent) {
    return receive.posted->tag == sent.tag &&
           receive.posted->from.value_or(WorldPe(sent.from)) == WorldPe(sent.from);
  };

  std::list<Receive> waiting;
  std::list<Sent> unexpected;
  std::mt19937 random(1);
  for (int step = 0; step < 20000 || !unexpected.empty(); ++step) {
    const int pe = static_cast<int>(random() % 4);
    const std::uint64_t tag = 1 + random() % 3;
    if (pe < 3 && step < 20000 && random() % 3 > step / 500 % 2U) {
      const Sent sent{pe, tag, step};
      const auto first =
          std::ranges::find_if(waiting, [&](auto &each) { return fits(each, sent); });
      ASSERT_EQ(matcher.deliver(sources[pe], {am::Traffic::message, tag, bytes_of(step)}),
                first != waiting.end());
      if (first == waiting.end()) {
        unexpected.push_back(sent);
        continue;
      }
      ASSERT_EQ(first->value, step);
      waiting.erase(first);
    } else if (!waiting.empty() && random() % 8 == 0) {
      matcher.cancel(*waiting.back().posted, source_of(waiting.back()));
      waiting.pop_back();
    } else {
      Receive &receive = waiting.emplace_back();
      receive.posted.emplace(am::Traffic::message, tag,
                             pe < 3 ? std::optional(WorldPe(pe)) : std::nullopt,
                             mutable_bytes_of(receive.value));
      const auto first =
          std::ranges::find_if(unexpected, [&](auto &each) { return fits(receive, each); });
      ASSERT_EQ(matcher.take(*receive.posted, source_of(receive)).source != nullptr,
                first != unexpected.end());
      if (first == unexpected.end()) {
        matcher.post(*receive.posted, source_of(receive));
        continue;
      }
      ASSERT_EQ(receive.value, first->value);
      unexpected.erase(first);
      waiting.pop_back();
    }
  }
}

TEST(Matcher, CombinesWithThePostersRounding) {
  double sum = 1;
  p2p::Matcher matcher;
  p2p::Matcher::Source source(WorldPe{1});
  p2p::PostedReceive receive(am::Traffic::collective, 42, source.pe, mutable_bytes_of(sum));
  receive.combine = &collectives::reduction<double, ReduceOp::sum>;
  std::fesetround(FE_UPWARD);
  fegetmode(&receive.combining_mode);
  std::fesetround(FE_TONEAREST);
  matcher.post(receive, &source);
  matcher.deliver(source, {am::Traffic::collective, 42, bytes_of(1e-30)});
  EXPECT_GT(sum, 1);
  EXPECT_EQ(std::fegetround(), FE_TONEAREST);
}

TEST(Fibers, OnlyOneThatHasBeenWokenIsResumed) {
  Fibers fibers;
  std::vector<Fiber *> parked(256);
  int resumptions = 0;
  for (std::size_t queue = 0; queue < parked.size(); ++queue)
    fibers.start(queue, [&, queue] {
      (parked[queue] = Fiber::current())->park();
      ++resumptions;
    });
  EXPECT_TRUE(fibers.run());
  EXPECT_FALSE(fibers.run());
  EXPECT_TRUE(fibers.all_wait());
  for (int count = 1; Fiber * fiber : parked) {
    fiber->wake();
    std::thread([&] { fibers.run(); }).join();
    ASSERT_EQ(resumptions, count++);
  }
  EXPECT_FALSE(fibers.has_tasks());
}

} // namespace
} // namespace weft::simulated
