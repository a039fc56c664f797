#include "fabric/stream.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace weft::fabric {
namespace {

constexpr std::size_t capacity = 64;

// Sends a batch, which reads one word into `result` unless that is null.
void send(Stream &stream, std::uint64_t *result = nullptr) {
  stream.write(Record{});
  if (result)
    stream.expect(mutable_bytes_of(*result).data(), sizeof *result);
  stream.mark_sent();
}

void answer(Stream &stream, std::uint32_t applied, std::uint64_t read) {
  stream.take_answer(applied, bytes_of(read));
}

TEST(Stream, AReceiptCoversEarlierBatchesThatReadNothing) {
  Stream stream(WorldPe{1}, capacity);
  for (int batch = 0; batch < 3; ++batch)
    send(stream);
  stream.take_answer(2, {});
  EXPECT_TRUE(stream.has_finished(2));
  EXPECT_FALSE(stream.has_finished(3));
  stream.take_answer(1, {});
  EXPECT_EQ(stream.in_flight(), 1U);
}

TEST(Stream, InEveryOrderOfAnswersABatchFinishesOnlyWithItsResults) {
  // One stream for all orders, so that its window wraps around many times.
  Stream stream(WorldPe{1}, capacity);
  std::array<std::uint32_t, 5> order{0, 1, 2, 3, 4};
  const auto reads = [](std::uint32_t batch) { return batch % 2 == 0; };
  do {
    const std::uint32_t base = stream.sent();
    std::array<std::uint64_t, 5> results{};
    for (std::uint32_t batch = 0; batch < 5; ++batch)
      send(stream, reads(batch) ? &results[batch] : nullptr);
    for (const std::uint32_t answered : order) {
      EXPECT_FALSE(reads(answered) && stream.has_finished(base + answered + 1));
      if (reads(answered))
        answer(stream, base + answered + 1, 100 + answered);
      else
        stream.take_answer(base + answered + 1, {});
    }
    EXPECT_EQ(results, (std::array<std::uint64_t, 5>{100, 0, 102, 0, 104}));
    ASSERT_EQ(stream.in_flight(), 0U);
  } while (std::ranges::next_permutation(order).found);
}

TEST(Stream, AnswersThatFitNoBatchAreIgnored) {
  Stream stream(WorldPe{1}, capacity);
  std::uint64_t result = 0;
  send(stream, &result);
  for (const std::uint32_t applied : {0U, 2U, 1 + batch_window, UINT32_MAX})
    answer(stream, applied, 7);
  const std::array<std::byte, 9> wrong_size{std::byte{7}};
  stream.take_answer(1, wrong_size);
  stream.take_answer(1, Bytes(wrong_size).first(7));
  EXPECT_EQ(result, 0U);
  EXPECT_FALSE(stream.has_finished(1));

  answer(stream, 1, 8);
  answer(stream, 1, 9);
  EXPECT_EQ(result, 8U);
  EXPECT_TRUE(stream.has_finished(1));
}

TEST(Stream, BothRecordsAndWhatTheyReadTakeRoom) {
  Stream stream(WorldPe{1}, capacity);
  std::array<std::byte, 40> result{};
  stream.write(Record{});
  stream.expect(result.data(), result.size());
  EXPECT_TRUE(stream.has_room(56, 24));
  EXPECT_FALSE(stream.has_room(57, 0));
  EXPECT_FALSE(stream.has_room(8, 25));
  stream.mark_sent();
  EXPECT_TRUE(stream.has_room(capacity, capacity));
}

} // namespace
} // namespace weft::fabric
