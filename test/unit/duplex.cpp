#include "node/duplex.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <random>
#include <vector>

namespace weft::node {
namespace {

class DuplexTest : public testing::Test {
protected:
  struct Sent {
    std::uint64_t tag;
    std::uint16_t kind;
    std::vector<std::byte> body;
  };

  void send(int side, const Sent &letter) {
    if (ends_[side].try_send({letter.tag, letter.kind, letter.body}))
      unread_[1 - side].push_back(letter);
  }

  void receive(int side) {
    const auto letter = ends_[side].peek();
    ASSERT_EQ(letter.has_value(), !unread_[side].empty());
    if (!letter)
      return;
    const Sent &expected = unread_[side].front();
    ASSERT_EQ(letter->tag, expected.tag);
    ASSERT_EQ(letter->kind, expected.kind);
    ASSERT_TRUE(std::ranges::equal(letter->body, expected.body));
    ends_[side].pop();
    unread_[side].pop_front();
  }

  std::uint32_t taken_by_mailbox() const { return boxes_[0].taken + boxes_[1].taken; }

private:
  std::unique_ptr<Mailbox[]> boxes_ = std::make_unique<Mailbox[]>(2);
  Duplex ends_[2] = {{boxes_[1], boxes_[0], 0}, {boxes_[0], boxes_[1], 1}};
  std::deque<Sent> unread_[2];
};

TEST_F(DuplexTest, OnlyATagsFirstSmallLetterNeedsTheMailbox) {
  for (int round = 0; round < 1000; ++round) {
    for (const int side : {0, 1})
      send(side, {42, 0, std::vector(8, std::byte(round))});
    for (const int side : {0, 1})
      receive(side);
  }
  EXPECT_EQ(taken_by_mailbox(), 2U);
}

TEST_F(DuplexTest, LettersStayInOrderWhicheverWayEachGoes) {
  std::mt19937 random(1);
  for (int step = 0; step < 100000 && !HasFailure(); ++step) {
    const int side = static_cast<int>(random() % 2);
    // Now few tags and now many, so that both the table's hits and its evictions are common.
    const std::uint64_t tag = random() % (step / 1000 % 2 ? 100 : 3);
    if (random() % 2)
      receive(side);
    else
      send(side, {tag, random() % 8 == 0, std::vector(random() % 10, std::byte(step))});
  }
}

} // namespace
} // namespace weft::node
