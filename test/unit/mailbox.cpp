#include "node/mailbox.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <thread>

namespace weft::node {
namespace {

class MailboxTest : public testing::Test {
protected:
  // A letter's kind and body follow from its number.
  static std::vector<std::byte> body(std::uint32_t number, std::size_t size) {
    std::vector<std::byte> bytes(size, std::byte(number));
    return bytes;
  }

  bool send(std::uint32_t number, std::size_t size) {
    return writer_.try_send({number, static_cast<std::uint16_t>(number % 3), body(number, size)});
  }

  // Whether there was a letter.
  bool receive(std::uint32_t number, std::size_t size) {
    if (!reader_.has_letter())
      return false;
    const Letter letter = reader_.letter();
    EXPECT_EQ(letter.tag, number);
    EXPECT_EQ(letter.kind, number % 3);
    EXPECT_TRUE(std::ranges::equal(letter.body, body(number, size))) << number;
    reader_.pop();
    return true;
  }

  void expect_room(std::uint32_t letters, std::size_t size) {
    for (std::uint32_t number = 0; number < letters; ++number)
      ASSERT_TRUE(send(number, size));
    EXPECT_FALSE(send(letters, size));
    EXPECT_TRUE(receive(0, size));
    EXPECT_TRUE(send(letters, size));
    for (std::uint32_t number = 1; number <= letters; ++number)
      EXPECT_TRUE(receive(number, size));
    EXPECT_FALSE(receive(letters + 1, size));
  }

private:
  std::unique_ptr<Mailbox> box_ = std::make_unique<Mailbox>();
  MailboxWriter writer_{*box_};
  MailboxReader reader_{*box_};
};

constexpr std::size_t in_slot = sizeof(Mailbox::Slot::body);

TEST_F(MailboxTest, AllZeroIsEmpty) { EXPECT_FALSE(receive(0, 0)); }
TEST_F(MailboxTest, SmallLettersFillTheSlots) { expect_room(Mailbox::slot_count, in_slot); }
TEST_F(MailboxTest, LargeLettersFillTheBuffers) { expect_room(Mailbox::buffer_count, in_slot + 1); }

TEST_F(MailboxTest, LettersOfMixedSizesCrossThreadsInOrder) {
  constexpr std::uint32_t letters = 2000;
  constexpr std::array<std::size_t, 5> sizes{0, in_slot, in_slot + 1, 1, Letter::largest_body};
  const std::jthread sender([&] {
    for (std::uint32_t number = 0; number < letters; ++number)
      while (!send(number, sizes[number % sizes.size()]))
        std::this_thread::yield();
  });
  for (std::uint32_t number = 0; number < letters; ++number)
    while (!receive(number, sizes[number % sizes.size()]))
      std::this_thread::yield();
}

} // namespace
} // namespace weft::node
