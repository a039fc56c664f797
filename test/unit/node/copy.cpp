#include "node/copy.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <vector>

namespace weft::node {
namespace {

TEST(Copy, IsAsMemmoveAtEveryDistanceWithinAPageAndWithOverlap) {
  std::vector<std::uint16_t> original(16_KiB);
  std::iota(original.begin(), original.end(), 0);
  constexpr std::size_t from = 12_KiB;
  for (const std::size_t size : {short_copy, short_copy + 1, 4_KiB, 5_KiB + 3})
    for (const std::size_t page : {from - 8_KiB, from - 4_KiB, from, from + 4_KiB, from + 8_KiB})
      for (const std::size_t to : {page - 1, page, page + 1, page + 16, page + 31, page + 32}) {
        std::vector copied = original;
        std::vector expected = original;
        const MutableBytes ours = std::as_writable_bytes(std::span(copied));
        const MutableBytes theirs = std::as_writable_bytes(std::span(expected));
        node::copy(&ours[to], &ours[from], size);
        std::memmove(&theirs[to], &theirs[from], size);
        ASSERT_TRUE(copied == expected) << size << " bytes to " << to;
      }
}

TEST(Copy, MovesEveryByteOfALongBlockThatMayGoInPieces) {
  std::vector<std::uint32_t> original(1_MiB);
  std::iota(original.begin(), original.end(), 0);
  constexpr std::size_t from = 1_MiB, size = 600_KiB + 3;
  for (const std::size_t to : {from - 4_KiB, from + 4_KiB, 2_MiB, 2_MiB + 16, 2_MiB + 1_KiB}) {
    std::vector copied = original;
    std::vector expected = original;
    const MutableBytes ours = std::as_writable_bytes(std::span(copied));
    const MutableBytes theirs = std::as_writable_bytes(std::span(expected));
    node::copy(&ours[to], &ours[from], size);
    std::memmove(&theirs[to], &theirs[from], size);
    ASSERT_TRUE(copied == expected) << "to " << to;
  }
}

} // namespace
} // namespace weft::node
