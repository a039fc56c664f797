#include "memory/arena.hpp"

#include "memory/heap_size.hpp"
#include "memory/mapping.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace weft::memory {
namespace {

constexpr std::size_t capacity = 64_MiB;
constexpr std::size_t refused = any_size;

// The range is as the heap would reserve it, but touching it is fatal.
class ArenaTest : public testing::Test {
protected:
  std::size_t allocate(std::size_t size, std::size_t alignment = cache_line) {
    return arena.allocate(size, alignment).value_or(refused);
  }

  const std::size_t reserved =
      choose_heap_size(capacity, 0, [](std::size_t size) { return size < 1_GiB; }).reserved;
  const Mapping mapping = Mapping::anonymous(reserved + heap_alignment, PROT_NONE);
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(mapping.data());
  Arena arena{{mapping.data() + (round_up(address, heap_alignment) - address), reserved}};
};

TEST_F(ArenaTest, BlocksAreAligned) {
  for (std::size_t alignment = cache_line; alignment <= 16_MiB; alignment *= 2)
    EXPECT_EQ(allocate(100, alignment) % alignment, 0U) << alignment;
}

TEST_F(ArenaTest, MoreThanTheRangeIsRefused) {
  EXPECT_EQ(allocate(reserved + 1), refused);
  EXPECT_EQ(allocate(any_size), refused);
}

TEST_F(ArenaTest, FreedBlocksJoinUp) {
  std::vector<std::size_t> blocks;
  for (std::size_t offset = 0; (offset = allocate(1_MiB)) != refused;)
    blocks.push_back(offset);
  ASSERT_EQ(allocate(capacity), refused);
  for (const std::size_t offset : blocks)
    arena.free(offset);
  EXPECT_NE(allocate(2 * capacity), refused);
}

TEST_F(ArenaTest, ABlockResizesInPlaceOnlyWhereItFits) {
  const std::size_t offset = allocate(8_MiB);
  ASSERT_NE(offset, refused);
  EXPECT_TRUE(arena.resize_in_place(offset, 1_MiB));
  EXPECT_TRUE(arena.resize_in_place(offset, 4_MiB));
  EXPECT_FALSE(arena.resize_in_place(offset, reserved + 1));
}

TEST_F(ArenaTest, UnderChurnTheCapacityFitsAndBlocksNeverOverlap) {
  std::mt19937_64 random(1);
  std::map<std::size_t, std::size_t> ends;
  std::size_t used = 0;
  for (int step = 0; step < 20000; ++step) {
    const std::size_t limit = 64UL << random() % 18;
    const std::size_t size = 1 + random() % limit;
    while (used + size > capacity) {
      const auto victim = ends.extract(std::next(ends.begin(), random() % ends.size()));
      used -= victim.mapped() - victim.key();
      arena.free(victim.key());
    }
    const std::size_t offset = allocate(size);
    ASSERT_LE(offset, reserved - size) << "step " << step;
    const auto next = ends.lower_bound(offset);
    ASSERT_TRUE(next == ends.end() || offset + size <= next->first);
    ASSERT_TRUE(next == ends.begin() || std::prev(next)->second <= offset);
    ends[offset] = offset + size;
    used += size;
  }
}

} // namespace
} // namespace weft::memory
