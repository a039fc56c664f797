#include "base/text.hpp"

#include "base/types.hpp"

#include <gtest/gtest.h>

namespace weft {
namespace {

using Words = std::vector<std::string>;

TEST(Text, TrimRemovesOnlyOuterBlanks) {
  EXPECT_EQ(trim(" \ta b\r\n"), "a b");
  EXPECT_EQ(trim("  "), "");
  EXPECT_EQ(trim(""), "");
}

TEST(Text, LowercaseChangesOnlyLetters) { EXPECT_EQ(lowercase("@AZ[_az9"), "@az[_az9"); }

TEST(Text, SplitDropsBlankItems) {
  EXPECT_EQ(split(" tcp;ofi_rxm ,, shm, ", ','), (Words{"tcp;ofi_rxm", "shm"}));
  EXPECT_EQ(split("", ','), Words{});
}

TEST(Text, JoinSeparatesItems) {
  EXPECT_EQ(join({"a", "b"}, ", "), "a, b");
  EXPECT_EQ(join({}, ", "), "");
}

TEST(Text, IntegersAreWholeAndDecimal) {
  EXPECT_EQ(parse_integer(" 010 "), 10);
  EXPECT_EQ(parse_integer("-2147483648"), INT32_MIN);
  for (const char *text : {"", "x", "1x", "1.0", "1 2", "0x10", "2147483648"})
    EXPECT_EQ(parse_integer(text), std::nullopt) << text;
}

TEST(Text, SizesAreReadAsPeopleTypeThem) {
  const std::pair<const char *, std::size_t> cases[] = {
      {"0", 0},         {"512", 512},      {"512B", 512},    {"20k", 20_KiB},
      {"20kk", 20_KiB}, {"3.1M", 3250586}, {".5m", 512_KiB}, {" 2 GiB ", 2_GiB},
      {"1T", 1024_GiB}, {"1e3", 1000},     {"0.1", 1}};
  for (const auto &[text, bytes] : cases)
    EXPECT_EQ(parse_size(text), bytes) << text;
}

TEST(Text, WhatIsNoSizeIsRefused) {
  for (const char *text : {"", "G", "-1", "1,5G", "12Q", "0x10", "nan", "inf", "1e400", "9999999T"})
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
}

TEST(Text, SizesArePrintedInTheLargestUnit) {
  EXPECT_EQ(format_size(0), "0 B");
  EXPECT_EQ(format_size(1023), "1023 B");
  EXPECT_EQ(format_size(1024), "1 KiB");
  EXPECT_EQ(format_size(1536_MiB), "1.5 GiB");
  EXPECT_EQ(format_size(any_size), "16 EiB");
}

TEST(Text, EditDistanceCountsInsertionsDeletionsAndChanges) {
  EXPECT_EQ(edit_distance("size", "size"), 0U);
  EXPECT_EQ(edit_distance("", "size"), 4U);
  EXPECT_EQ(edit_distance("size", ""), 4U);
  EXPECT_EQ(edit_distance("kitten", "sitting"), 3U);
}

} // namespace
} // namespace weft
