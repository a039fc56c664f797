#include "base/size_rules.hpp"

#include <gtest/gtest.h>

namespace weft {
namespace {

constexpr SizeRule<char> rules[] = {
    {"small", 's', 64}, {"medium", 'm', 8_KiB}, {"large", 'l', any_size}};

TEST(SizeRules, EachBoundBelongsToItsRule) {
  const std::pair<std::size_t, char> cases[] = {{0, 's'},     {64, 's'},        {65, 'm'},
                                                {8_KiB, 'm'}, {8_KiB + 1, 'l'}, {any_size, 'l'}};
  for (const auto &[size, choice] : cases)
    EXPECT_EQ(choose_by_size(rules, size), choice) << size;
}

TEST(SizeRules, TheDescriptionGivesEveryBound) {
  EXPECT_EQ(describe_rules(rules), "small to 64 B, medium to 8 KiB, then large");
}

} // namespace
} // namespace weft
