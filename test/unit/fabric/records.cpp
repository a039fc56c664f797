#include "fabric/records.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace weft::fabric {
namespace {

using Buffer = std::vector<std::byte>;

Buffer bytes_in(const auto &...parts) {
  Buffer bytes;
  (bytes.insert(bytes.end(), bytes_of(parts).begin(), bytes_of(parts).end()), ...);
  return bytes;
}

// A record for the receiver itself.
Buffer joined(const auto &...parts) { return bytes_in(Target::receiver, parts...); }

Buffer operator+(Buffer left, const Buffer &right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

constexpr std::uint64_t word = 0x0102030405060708;

Record at(Record::Kind kind, std::size_t offset, std::size_t size, std::uint32_t segment = 0) {
  return Record::of(kind, {segment, offset}, size);
}
Record atomic_at(Record::Kind kind, std::size_t offset, AtomicOp op, std::uint8_t width = 8) {
  return Record::of(kind, {0, offset}, Atomic{op, width});
}

// One record of each kind. In all they read 32 bytes.
std::vector<Buffer> sound_records() {
  return {joined(at(Record::put, 0, 8), word),
          joined(at(Record::put_strided, 24, 8), Repeat{-16, 2}, word + 1, word + 2),
          joined(atomic_at(Record::update, 8, AtomicOp::add), std::uint64_t{5}),
          joined(atomic_at(Record::fetch, 0, AtomicOp::compare_swap), std::uint64_t{9}, word),
          joined(at(Record::get, 0, 8)),
          joined(at(Record::get_strided, 8, 8), Repeat{16, 2}),
          joined(Record::message_for(Target::receiver, 8), word + 3)};
}

// A segment of 256 bytes, between two as long that nothing may touch. The others are empty.
class Records : public testing::Test {
protected:
  static constexpr std::size_t size = 256;
  static constexpr std::size_t words = size / 8;

  // Returns how many bytes they read.
  std::optional<std::size_t> apply(const Buffer &records) {
    return apply_records(records, targets, std::span(read).first(size), [&](Target, Bytes message) {
      messages.insert(messages.end(), message.begin(), message.end());
    });
  }
  bool is_untouched(std::size_t first_word, std::size_t count) const {
    return std::ranges::count(std::span(memory).subspan(first_word, count), 0U) ==
           std::ptrdiff_t(count);
  }
  void expect_rejected(const Buffer &records) {
    const Buffer sound = sound_records().front();
    EXPECT_EQ(apply(records), std::nullopt) << testing::PrintToString(records);
    EXPECT_EQ(apply(sound + records), std::nullopt) << testing::PrintToString(records);
    EXPECT_TRUE(is_untouched(0, memory.size()));
  }

  std::array<std::uint64_t, 3 * words> memory{};
  SegmentRanges segments{std::as_writable_bytes(std::span(memory).subspan(words, words))};
  Buffer read = Buffer(size + 8, std::byte{0xee});
  Buffer messages; // End to end.
  std::uint64_t neighbours_word = 0;
  Targets targets{segments, 2, [this](std::size_t index) {
                    return index == 0 ? segments : SegmentRanges{mutable_bytes_of(neighbours_word)};
                  }};
};

TEST_F(Records, AreAppliedInOrder) {
  Buffer batch;
  for (const Buffer &record : sound_records())
    batch = batch + record;
  ASSERT_EQ(apply(batch), 32U);
  read.resize(32);
  EXPECT_EQ(messages, bytes_in(word + 3));
  EXPECT_EQ(read, bytes_in(word, std::uint64_t{9}, word + 7, word + 1));
  EXPECT_EQ(memory[words], 9U);
  EXPECT_TRUE(is_untouched(0, words) && is_untouched(words + 4, 2 * words - 4));
}

TEST_F(Records, MayNameANeighbourWithinItsOwnSegments) {
  const Buffer put = bytes_in(target_at(1), at(Record::put, 0, 8), word);
  ASSERT_EQ(apply(put), 0U);
  EXPECT_EQ(neighbours_word, word);
  expect_rejected(bytes_in(target_at(1), at(Record::put, 1, 8), word));
  expect_rejected(bytes_in(target_at(2), at(Record::put, 0, 8), word));
}

TEST_F(Records, MayReachBothEndsOfASegment) {
  EXPECT_EQ(apply(joined(at(Record::get, 0, size))), size);
  EXPECT_EQ(apply(joined(at(Record::put, size - 8, 8), word)), 0U);
  EXPECT_EQ(apply(joined(at(Record::get_strided, 0, 8), Repeat{size - 8, 2})), 16U);
  EXPECT_EQ(apply(joined(at(Record::get_strided, 16, 8), Repeat{-8, 3})), 24U);
  EXPECT_EQ(apply(joined(atomic_at(Record::fetch, size - 4, AtomicOp::add, 4), word)), 4U);
}

// The short head of a record that is like the one before.
Buffer in_run(std::uint32_t offset) { return bytes_in(continues_run, offset); }

TEST_F(Records, InARunTakeAllButTheirOffsetFromTheFirst) {
  Buffer batch = joined(atomic_at(Record::fetch, 0, AtomicOp::add, 4), std::uint64_t{1});
  for (std::uint32_t index = 1; index < 60; ++index)
    batch = batch + in_run(index % 2 * 8) + bytes_in(std::uint64_t{1});
  batch = batch + joined(at(Record::put, 16, 8), word);
  for (int more = 0; more < 200; ++more)
    batch = batch + in_run(24) + bytes_in(word + more);
  ASSERT_EQ(apply(batch), 240U);
  EXPECT_EQ(std::vector(&memory[words], &memory[words + 4]),
            (std::vector{30UL, 30UL, word, word + 199}));
  EXPECT_EQ(Buffer(&read[236], &read[240]), bytes_in(29));
}

TEST_F(Records, InARunAreCheckedOneByOne) {
  EXPECT_EQ(apply(in_run(0) + bytes_in(word)), std::nullopt);
  expect_rejected(joined(at(Record::put, 0, 8), word) + in_run(size - 7) + bytes_in(word));
  expect_rejected(joined(at(Record::get_strided, 16, 8), Repeat{-16, 2}) + in_run(8) +
                  bytes_in(Repeat{-16, 2}));
  expect_rejected(joined(Record::message_for(Target::receiver, 0)) + in_run(most_targets + 1));
}

TEST_F(Records, ThatReadMoreThanAReplyHoldsAreRejected) {
  expect_rejected(joined(at(Record::get, 0, size / 2 + 1)) + in_run(0));
}

TEST_F(Records, EveryTruncationIsRejected) {
  for (Buffer record : sound_records())
    for (record.pop_back(); !record.empty(); record.pop_back())
      expect_rejected(record);
}

TEST_F(Records, OutsideTheSegmentsAreRejected) {
  for (const std::size_t offset : {size - 7, size, size + 8, memory::largest_segment - 1}) {
    expect_rejected(joined(at(Record::put, offset, 8), word));
    expect_rejected(joined(at(Record::get, offset, 8)));
    expect_rejected(joined(at(Record::put_strided, offset, 8), Repeat{8, 1}, word));
    expect_rejected(joined(atomic_at(Record::update, offset, AtomicOp::add), word));
    expect_rejected(joined(atomic_at(Record::fetch, offset, AtomicOp::swap), word));
  }
  for (const std::uint32_t empty_segment : {1, 2, 3})
    expect_rejected(joined(at(Record::put, 0, 8, empty_segment), word));
}

TEST_F(Records, StridesThatStrayOrOverflowAreRejected) {
  for (const std::int64_t stride : {-17L, long{size} - 23, INT64_MAX, INT64_MIN}) {
    expect_rejected(joined(at(Record::put_strided, 16, 8), Repeat{stride, 2}, word, word));
    expect_rejected(joined(at(Record::get_strided, 16, 8), Repeat{stride, 2}));
  }
  expect_rejected(joined(at(Record::get_strided, 16, 8), Repeat{1L << 62, 5}));
  for (const std::uint64_t count : {0UL, 1UL << 61, (1UL << 61) + 1, UINT64_MAX}) {
    expect_rejected(joined(at(Record::put_strided, 0, 8), Repeat{0, count}, word));
    expect_rejected(joined(at(Record::get_strided, 0, 8), Repeat{0, count}));
  }
}

TEST_F(Records, UnknownKindsAndAtomicsAreRejected) {
  expect_rejected(joined(Record::message_for(Target(most_targets + 1), 8), word));
  expect_rejected(joined(atomic_at(Record::Kind(7), 0, AtomicOp::add), word));
  expect_rejected(
      joined(Record::of(Record::update, {}, {AtomicOp::min, 8, 0, 0, Number(3)}), word));
  for (const std::uint8_t width : {0, 1, 2, 7, 15})
    expect_rejected(joined(atomic_at(Record::update, 0, AtomicOp::add, width), word));
  for (const int op : {atomic_op_count, 255})
    expect_rejected(joined(atomic_at(Record::update, 0, AtomicOp(op)), word));
}

TEST_F(Records, NoDamagedBatchWritesOutside) {
#if !defined(__x86_64__)
  GTEST_SKIP() << "damage can misalign an atomic, which this processor refuses with SIGBUS";
#endif
  Buffer sound;
  for (const Buffer &record : sound_records())
    sound = sound + record;
  std::mt19937 random(1);
  int passed = 0;
  constexpr int trials = 20000;
  for (int trial = 0; trial < trials; ++trial) {
    Buffer batch = sound;
    for (int flips = 1 + trial % 3; flips > 0; --flips)
      batch[random() % batch.size()] ^= std::byte(1 << random() % 8);
    passed += apply(batch).has_value();
    ASSERT_TRUE(is_untouched(0, words) && is_untouched(2 * words, words)) << trial;
    ASSERT_EQ(std::count(read.end() - 8, read.end(), std::byte{0xee}), 8) << trial;
  }
  EXPECT_GT(passed, 0);
  EXPECT_LT(passed, trials);
}

} // namespace
} // namespace weft::fabric
