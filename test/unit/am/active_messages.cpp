// Handlers and fragments, on every route.
#include "../support/cluster.hpp"

#include <gtest/gtest.h>

namespace weft::simulated {
namespace {

constexpr am::Kind letter("a test's letter");
constexpr am::Kind receipt("a test's receipt");
constexpr am::UrgentKind alarm_call("a test's alarm");

// From PE 0 these are itself, its neighbour, its partner, and a PE that is relayed.
const Layout every_route{.hosts = 2, .pes_per_host = 2, .direct_connections = 0};

am::Packet pattern_of(std::size_t size) {
  am::Packet bytes(size);
  for (std::size_t index = 0; index < size; ++index)
    bytes[index] = std::byte(index * 7 + size);
  return bytes;
}

TEST(ActiveMessages, ArriveWholeAndInOrderByEveryRouteAndCanBeAnswered) {
  const std::vector<std::size_t> sizes{0, 1, 300000, 8, 8_KiB - 8, 8_KiB, 0, 70000};
  for (int to = 0; to < every_route.size(); ++to) {
    Cluster cluster(every_route);
    am::Messenger &sender = cluster[0].messenger, &receiver = cluster[to].messenger;
    receiver.add_handler(letter, [&](WorldPe from, Bytes body) {
      EXPECT_TRUE(std::ranges::equal(body, pattern_of(body.size())));
      receiver.reply(from, receipt, bytes_of(body.size()));
    });
    std::vector<std::size_t> answered;
    sender.add_handler(receipt, [&](WorldPe from, Bytes body) {
      EXPECT_EQ(from, WorldPe(to));
      answered.push_back(take<std::size_t>(body).value());
    });
    for (const std::size_t size : sizes)
      sender.send(WorldPe(to), letter, pattern_of(size));
    cluster.run();
    EXPECT_EQ(answered, sizes) << "PE " << to;
  }
}

TEST(ActiveMessages, FragmentsOfTwoThreadsMayBeMixed) {
  am::Handlers handlers;
  std::vector<am::Packet> arrived;
  handlers.add(letter.tag, [&](WorldPe, Bytes body) { arrived.push_back(am::packet_of({body})); });
  const std::vector<am::Packet> sent{pattern_of(95), pattern_of(96)};
  std::vector<am::KeptMessage> parts[2];
  for (const int thread : {0, 1})
    handlers.cut(letter, sent[thread], 32,
                 [&](const am::Message &message) { parts[thread].emplace_back(message); });
  ASSERT_EQ(parts[0].size(), 4U);
  for (std::size_t part = 0; part < parts[0].size(); ++part)
    for (const int thread : {0, 1})
      handlers.deliver(WorldPe{1}, parts[thread].at(part).get());
  EXPECT_EQ(arrived, sent);
}

TEST(ActiveMessages, AnUrgentOneNeedsNeitherThePartnerNorALock) {
  Cluster cluster(every_route);
  cluster[2].port.is_stopped = true;
  int alarms = 0;
  cluster[3].messenger.add_handler(alarm_call, [&](WorldPe, Bytes) { ++alarms; });
  const auto at_sender = cluster[0].messenger.lock();
  const auto at_receiver = cluster[3].messenger.lock();
  cluster[0].messenger.send(WorldPe{3}, alarm_call, {});
  for (; cluster.wire.is_busy(); cluster.wire.tick())
    cluster[3].engine.poll(cluster.wire.time());
  EXPECT_EQ(alarms, 1);
}

} // namespace
} // namespace weft::simulated
