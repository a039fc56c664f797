// The symmetric heap.
#include "support/memory.hpp"

#include <algorithm>
#include <bit>
#include <unistd.h>

namespace job {
namespace {

constexpr size_t GiB = 1024 * MiB;

// Whether a block can be written from another PE at both ends, as soon as it has been allocated.
testing::AssertionResult is_symmetric(void *block, size_t size) {
  if (block == nullptr)
    return testing::AssertionFailure() << "there is no block of " << size << " bytes";
  auto *first = static_cast<int8_t *>(block), *last = first + size - 1;
  shmem_int8_p(first, me() + 1, next_pe());
  if (last != first)
    shmem_int8_p(last, me() + 1, next_pe());
  shmem_barrier_all();
  if (*first != previous_pe() + 1 || *last != previous_pe() + 1)
    return testing::AssertionFailure() << "puts missed a block of " << size << " bytes";
  return testing::AssertionSuccess();
}

size_t misalignment(const void *block, size_t alignment) {
  return reinterpret_cast<uintptr_t>(block) % alignment;
}

TEST(Allocation, BlocksAreSymmetricAndAlignedForAnyType) {
  for (const size_t size : {size_t{1}, size_t{24}, 4 * KiB, 16 * KiB + 1, MiB, 40 * MiB + 1}) {
    void *block = shmem_malloc(size);
    EXPECT_TRUE(is_symmetric(block, size));
    EXPECT_EQ(misalignment(block, alignof(std::max_align_t)), 0U) << size;
    shmem_free(block);
  }
}

TEST(Allocation, BlocksShareNoCacheLineOfThisProcessor) {
  const size_t line = std::max(sysconf(_SC_LEVEL1_DCACHE_LINESIZE), 64L);
  void *blocks[] = {shmem_malloc(1), shmem_malloc(1), shmem_malloc(65), shmem_malloc(65)};
  for (void *block : blocks) {
    EXPECT_NE(block, nullptr);
    EXPECT_EQ(misalignment(block, line), 0U);
    shmem_free(block);
  }
}

TEST(Allocation, LiveBlocksNeverOverlap) {
  constexpr int slots = 24;
  std::vector<Bytes> contents(slots);
  std::vector<void *> blocks(slots);
  for (int step = 0; step < 120; step++) {
    const int slot = bits_of<uint8_t>(0, step) % slots;
    EXPECT_TRUE(holds(blocks[slot], contents[slot].data(), contents[slot].size()));
    shmem_free(blocks[slot]);
    const size_t size = 1 + bits_of<uint32_t>(0, step) % (size_t{8} << step % 15);
    blocks[slot] = shmem_malloc(size);
    ASSERT_NE(blocks[slot], nullptr);
    shmem_putmem(blocks[slot], data_of(me()) + step, size, next_pe());
    contents[slot].assign(data_of(previous_pe()) + step, data_of(previous_pe()) + step + size);
    shmem_barrier_all();
  }
  for (int slot = 0; slot < slots; slot++) {
    EXPECT_TRUE(holds(blocks[slot], contents[slot].data(), contents[slot].size()));
    shmem_free(blocks[slot]);
  }
}

// Only PE 0 calls, so a barrier in any of these would put it out of step.
TEST(Allocation, NothingIsAllocatedOrFreedWithoutABarrier) {
  if (me() != 0)
    return;
  EXPECT_EQ(shmem_malloc(0), nullptr);
  EXPECT_EQ(shmem_calloc(0, 8), nullptr);
  EXPECT_EQ(shmem_calloc(8, 0), nullptr);
  EXPECT_EQ(shmem_align(64, 0), nullptr);
  EXPECT_EQ(shmem_malloc_with_hints(0, 0), nullptr);
  shmem_free(nullptr);
}

TEST(Allocation, MallocAndFreeAreBarriers) {
  static int word;
  shmem_int_p(&word, 1, next_pe());
  void *block = shmem_malloc(8);
  EXPECT_EQ(word, 1);
  shmem_sync_all();
  shmem_int_p(&word, 2, next_pe());
  shmem_free(block);
  EXPECT_EQ(word, 2);
}

TEST(Allocation, CallocZeroesUsedMemoryButNotAFastPesPut) {
  for (const size_t size : {size_t{48}, 20 * KiB, 3 * MiB}) {
    void *used = shmem_malloc(size);
    ASSERT_NE(used, nullptr);
    std::memset(used, 0xff, size);
    shmem_free(used);

    if (me() == last_pe())
      dawdle();
    auto *block = static_cast<char *>(shmem_calloc(size / 4, 4));
    ASSERT_NE(block, nullptr);
    shmem_char_p(&block[size - 1], 'x', next_pe());
    shmem_barrier_all();
    EXPECT_TRUE(holds(block, Bytes(size).data(), size - 1));
    EXPECT_EQ(block[size - 1], 'x');
    shmem_free(block);
  }
}

TEST(Allocation, ReallocKeepsEachPesContents) {
  void *block = nullptr;
  size_t old_size = 0;
  for (const size_t size : {size_t{10}, size_t{16}, 5 * KiB, 3 * MiB, 2 * MiB, size_t{100}}) {
    void *obstacle = shmem_malloc(size);
    shmem_putmem_nbi(block, data_of(me()), old_size, next_pe()); // Completed by realloc's barrier.
    block = shmem_realloc(block, size);
    ASSERT_NE(block, nullptr);
    EXPECT_TRUE(holds(block, data_of(previous_pe()), std::min(old_size, size))) << size;
    shmem_sync_all();
    EXPECT_TRUE(is_symmetric(block, size));
    shmem_free(obstacle);
    old_size = size;
  }
  EXPECT_EQ(shmem_realloc(block, 0), nullptr);
}

TEST(Allocation, TooMuchGivesNullAndHarmsNothing) {
  auto *block = static_cast<int *>(shmem_malloc(sizeof(int)));
  ASSERT_NE(block, nullptr);
  *block = me();
  EXPECT_EQ(shmem_malloc(SIZE_MAX), nullptr);
  EXPECT_EQ(shmem_align(4096, SIZE_MAX - 100), nullptr);
  EXPECT_EQ(shmem_calloc(SIZE_MAX / 2 + 2, 2), nullptr); // The product wraps round to 2.
  ASSERT_EQ(shmem_realloc(block, SIZE_MAX / 2), nullptr);
  EXPECT_EQ(shmem_int_g(block, next_pe()), next_pe());
  shmem_free(block);
}

TEST(Allocation, AlignHonoursEveryPowerOfTwoUpTo1GiB) {
  for (size_t alignment = 1; alignment <= GiB; alignment *= 2) {
    void *block = shmem_align(alignment, 100);
    EXPECT_TRUE(is_symmetric(block, 100)) << alignment;
    EXPECT_EQ(misalignment(block, alignment), 0U) << alignment;
    shmem_free(block);
  }
}

TEST(Allocation, AlignRoundsOtherValuesUp) {
  for (const size_t alignment : {3, 24, 1000, 5000}) {
    void *blocks[] = {shmem_align(alignment, 8), shmem_align(alignment, 8)};
    for (void *block : blocks) {
      EXPECT_TRUE(is_symmetric(block, 8)) << alignment;
      EXPECT_EQ(misalignment(block, std::bit_ceil(alignment)), 0U) << alignment;
      shmem_free(block);
    }
  }
}

TEST(Allocation, HintedBlocksServeTheirPurpose) {
  for (const long atomics : {0L, SHMEM_MALLOC_ATOMICS_REMOTE})
    for (const long signals : {0L, SHMEM_MALLOC_SIGNAL_REMOTE}) {
      auto *word = static_cast<uint64_t *>(shmem_malloc_with_hints(8, atomics | signals));
      ASSERT_NE(word, nullptr);
      if (signals != 0)
        shmem_signal_set(word, me(), next_pe());
      else
        shmem_uint64_atomic_set(word, me(), next_pe());
      shmem_barrier_all();
      EXPECT_EQ(*word, static_cast<uint64_t>(previous_pe()));
      shmem_free(word);
    }
}

TEST(Allocation, OldNamesMixWithNewOnes) {
  void *plain = shmalloc(100), *aligned = shmemalign(4096, 100), *modern = shmem_malloc(100);
  ASSERT_TRUE(is_symmetric(plain, 100));
  ASSERT_TRUE(is_symmetric(aligned, 100));
  EXPECT_EQ(misalignment(aligned, 4096), 0U);
  std::memcpy(modern, data_of(me()), 100);
  modern = shrealloc(modern, MiB);
  EXPECT_TRUE(holds(modern, data_of(me()), 100));
  shmem_free(plain);
  shfree(aligned);
  shfree(modern);
}

TEST(Allocation, AGibibyteNeedsNoSettingAndCostsNothingUntouched) {
  for (const bool zeroed : {false, true}) {
    void *block = zeroed ? shmem_calloc(GiB, 1) : shmem_malloc(GiB);
    ASSERT_TRUE(is_symmetric(block, GiB));
    if (!pins_memory()) {
      EXPECT_LT(resident_bytes(block, GiB), GiB / 8);
    }
    shmem_free(block);
  }
}

} // namespace
} // namespace job
