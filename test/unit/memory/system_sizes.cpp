#include "memory/system_sizes.hpp"

#include "base/types.hpp"

#include <gtest/gtest.h>

#include <bit>

namespace weft::memory {
namespace {

TEST(SystemSizes, AHugePageIsWhatOnePageTableMaps) {
  EXPECT_EQ(huge_page_size(), page_size() / 8 * page_size());
}

TEST(SystemSizes, PaddingCoversThisProcessorsCacheLine) {
  EXPECT_TRUE(std::has_single_bit(cache_line_size()));
  EXPECT_LE(cache_line_size(), cache_line);
}

} // namespace
} // namespace weft::memory
