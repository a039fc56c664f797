#include "memory/heap_size.hpp"

#include "base/error.hpp"

#include <gtest/gtest.h>

namespace weft::memory {
namespace {

FitTest room_for(std::size_t limit) {
  return [=](std::size_t reserved) { return reserved <= limit; };
}

TEST(HeapSize, ARequestIsMetExactly) {
  for (const std::size_t request : {0_KiB, 1_KiB + 1, 100_GiB}) {
    const HeapSize size = choose_heap_size(request, 4_GiB, room_for(any_size));
    EXPECT_EQ(size.capacity, request);
    EXPECT_GT(size.reserved, request + heap_alignment);
    EXPECT_EQ(size.reserved % heap_unit, 0U);
  }
}

TEST(HeapSize, ARequestGivesUpPaddingButNeverShrinks) {
  const HeapSize size = choose_heap_size(100_MiB, 4_GiB, room_for(1_GiB));
  EXPECT_EQ(size.capacity, 100_MiB);
  EXPECT_LE(size.reserved, 1_GiB);
  EXPECT_THROW(choose_heap_size(2_GiB, 4_GiB, room_for(1_GiB)), Error);
}

TEST(HeapSize, TheDefaultIsAShareOfMemoryWithAFloor) {
  EXPECT_EQ(choose_heap_size({}, 16_GiB, room_for(any_size)).capacity, 16_GiB);
  EXPECT_EQ(choose_heap_size({}, 100_MiB, room_for(any_size)).capacity, 2_GiB);
}

TEST(HeapSize, TheDefaultLeavesHalfOfTheRoomToTheProgram) {
  const HeapSize size = choose_heap_size({}, 16_GiB, room_for(1_GiB));
  EXPECT_LE(size.reserved, 512_MiB);
  EXPECT_GE(size.capacity, 64_MiB);
  EXPECT_THROW(choose_heap_size({}, 16_GiB, room_for(1_MiB)), Error);
}

TEST(HeapSize, OnlyAHeapThatCanHoldAHugePageIsAlignedToOne) {
  for (const std::size_t huge_page : {2_MiB, 32_MiB, 512_MiB}) {
    EXPECT_EQ(alignment_in_file(huge_page, huge_page), huge_page);
    EXPECT_EQ(alignment_in_file(9_GiB, huge_page), huge_page);
    EXPECT_EQ(alignment_in_file(huge_page - heap_unit, huge_page), heap_unit);
  }
}

TEST(HeapSize, TheRealTestCountsThePaddingBeforeTheHeap) {
  const std::size_t file = huge_page_size() + 1_GiB;
  EXPECT_TRUE(address_space_test(1, 64_KiB, file)(1_GiB));
  EXPECT_FALSE(address_space_test(1, 64_KiB, file - 1)(1_GiB));
}

TEST(HeapSize, TheRealTestMindsTheFileAndTheAddressSpace) {
  EXPECT_TRUE(address_space_test(2, 2_MiB, 10_MiB)(8_MiB));
  EXPECT_FALSE(address_space_test(2, 2_MiB, 10_MiB)(10_MiB));
  EXPECT_FALSE(address_space_test(1, 0, any_size)(1UL << 60));
  EXPECT_FALSE(address_space_test(1, 1UL << 60, any_size)(2_MiB));
  EXPECT_FALSE(address_space_test(16, 0, any_size)(1UL << 60));
}

} // namespace
} // namespace weft::memory
