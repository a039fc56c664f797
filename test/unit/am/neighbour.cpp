// Two neighbours' messages through their express line, their inboxes and their backlogs.
#include "../support/cluster.hpp"

#include <gtest/gtest.h>

namespace weft::simulated {
namespace {

using am::Traffic;

class Neighbours : public testing::Test {
protected:
  void send(int side, Traffic traffic, std::uint64_t tag, const std::vector<std::byte> &body) {
    messenger(side).send(WorldPe(1 - side), {traffic, tag, body}, traffic == Traffic::collective);
    unread_[1 - side][tag].push_back(body);
  }

  void receive(int side, Traffic traffic, std::uint64_t tag) {
    auto &expected = unread_[side][tag];
    if (expected.empty())
      return;
    std::vector<std::byte> got(expected.front().size());
    p2p::PostedReceive posted(traffic, tag, WorldPe(1 - side), got);
    receiver(side).post(posted);
    for (int polls = 0; !posted.is_matched && polls < 100; ++polls) {
      messenger(1 - side).poll();
      receiver(side).poll(posted);
    }
    ASSERT_TRUE(posted.is_matched);
    ASSERT_EQ(posted.envelope.size, got.size());
    ASSERT_EQ(got, expected.front());
    expected.pop_front();
  }

  bool has_unread(int side, std::uint64_t tag) { return !unread_[side][tag].empty(); }

  std::uint32_t sent_by_inbox() const {
    return cluster_.inboxes[0].reserved.load().slots + cluster_.inboxes[1].reserved.load().slots;
  }

private:
  am::Messenger &messenger(int side) { return cluster_[side].messenger; }
  p2p::Receiver &receiver(int side) { return cluster_[side].receiver; }

  Cluster cluster_{{.hosts = 1, .pes_per_host = 2}};
  std::map<std::uint64_t, std::deque<std::vector<std::byte>>> unread_[2];
};

TEST_F(Neighbours, OnlyATagsFirstSmallMessageNeedsTheInbox) {
  for (const auto &[traffic, tag] :
       {std::pair(Traffic::collective, 42UL), {Traffic::message, am::message_tag}})
    for (int round = 0; round < 1000; ++round) {
      for (const int side : {0, 1})
        send(side, traffic, tag, std::vector(8, std::byte(round)));
      for (const int side : {0, 1})
        receive(side, traffic, tag);
    }
  EXPECT_EQ(sent_by_inbox(), 4U);
}

TEST_F(Neighbours, MessagesStayInOrderWhicheverWayEachGoes) {
  std::mt19937 random(1);
  for (int step = 0; step < 30000 && !HasFailure(); ++step) {
    const int side = static_cast<int>(random() % 2);
    // Now few tags and now many, so that both the table's hits and its evictions are common. Some
    // stretches only send, and fill the inbox.
    const std::uint64_t tag = 10 + random() % (step / 1000 % 2 ? 100 : 3);
    if (step % 10000 > 1500 && random() % 3 > 0)
      receive(side, Traffic::collective, tag);
    else
      send(side, Traffic::collective, tag, std::vector(random() % 10, std::byte(step)));
  }
  for (const int side : {0, 1})
    for (std::uint64_t tag = 10; tag < 110; ++tag)
      while (has_unread(side, tag) && !HasFailure())
        receive(side, Traffic::collective, tag);
}

} // namespace
} // namespace weft::simulated
