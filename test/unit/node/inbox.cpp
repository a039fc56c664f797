#include "node/inbox.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <thread>
#include <vector>

namespace weft::node {
namespace {

class InboxTest : public testing::Test {
protected:
  // A message's kind and body follow from its number.
  static std::vector<std::byte> body(std::uint32_t number, std::size_t size) {
    std::vector<std::byte> bytes(size, std::byte(number));
    return bytes;
  }

  bool send(std::uint32_t number, std::size_t size, int sender = 0) {
    return writers_[sender].try_send(
        {number, static_cast<std::uint8_t>(number % 3), body(number, size)});
  }

  // Whether there was a message.
  bool receive(std::uint32_t number, std::size_t size) {
    if (!reader.has_message())
      return false;
    const Message message = reader.message();
    EXPECT_EQ(message.tag, number);
    EXPECT_EQ(message.kind, number % 3);
    EXPECT_TRUE(std::ranges::equal(message.body, body(number, size))) << number;
    reader.pop();
    return true;
  }

  void expect_room(std::uint32_t count, std::size_t size) {
    for (std::uint32_t number = 0; number < count; ++number)
      ASSERT_TRUE(send(number, size, number % 3));
    EXPECT_FALSE(send(count, size));
    EXPECT_TRUE(receive(0, size));
    EXPECT_TRUE(send(count, size));
    for (std::uint32_t number = 1; number <= count; ++number)
      EXPECT_TRUE(receive(number, size));
    EXPECT_FALSE(receive(count + 1, size));
  }

private:
  std::unique_ptr<Inbox> inbox_ = std::make_unique<Inbox>();
  InboxWriter writers_[3] = {{*inbox_, 0}, {*inbox_, 1}, {*inbox_, 2}};

protected:
  InboxReader reader{*inbox_};
};

constexpr std::size_t in_slot = sizeof(Inbox::Slot::body);

TEST_F(InboxTest, AllZeroIsEmpty) { EXPECT_FALSE(receive(0, 0)); }

TEST_F(InboxTest, SmallMessagesFillTheSlots) { expect_room(Inbox::slot_count, in_slot); }

TEST_F(InboxTest, LargeMessagesFillTheRing) {
  expect_room(Inbox::ring_size / Inbox::largest_body, Inbox::largest_body);
}

TEST_F(InboxTest, StampsWrapAround) {
  for (std::uint32_t number = 0; number < 70000; ++number)
    ASSERT_TRUE(!reader.has_message() && send(number, 0) && receive(number, 0)) << number;
}

TEST_F(InboxTest, EachSendersMessagesCrossThreadsInOrder) {
  constexpr std::uint32_t count = 2000;
  constexpr std::array<std::size_t, 5> sizes{0, in_slot, in_slot + 1, 5000, Inbox::largest_body};
  std::jthread senders[3];
  for (const int sender : {0, 1, 2})
    senders[sender] = std::jthread([&, sender] {
      for (std::uint32_t number = 0; number < count; ++number)
        while (!send(number, sizes[number % sizes.size()], sender))
          std::this_thread::yield();
    });
  std::uint32_t next[3] = {};
  for (std::uint32_t taken = 0; taken < 3 * count; ++taken) {
    while (!reader.has_message())
      std::this_thread::yield();
    const std::uint32_t number = next[reader.sender()]++;
    receive(number, sizes[number % sizes.size()]);
  }
}

} // namespace
} // namespace weft::node
