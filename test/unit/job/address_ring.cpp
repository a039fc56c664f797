#include "job/address_ring.hpp"

#include <gtest/gtest.h>

namespace weft::job {
namespace {

using RingPicks = std::vector<std::size_t>;
constexpr std::nullopt_t unreached = std::nullopt;

TEST(AddressRing, TheFirstHostDecidesAmongNetworksThatAllWork) {
  EXPECT_EQ(close_ring({{0, 1}, {0, 1}}), (RingPicks{0, 0}));
  EXPECT_EQ(close_ring({{1, 0}, {1, 0}}), (RingPicks{0, 1}));
}

TEST(AddressRing, ANetworkMustWorkInBothDirections) {
  EXPECT_EQ(close_ring({{unreached, 1}, {0, 1}}), (RingPicks{1, 1}));
  EXPECT_EQ(close_ring({{0, 1}, {unreached, 1}}), (RingPicks{1, 1}));
}

TEST(AddressRing, ANetworkThatOneHostLacksIsNotPicked) {
  EXPECT_EQ(close_ring({{0, 1}, {1}, {unreached, 0}}), (RingPicks{1, 1, 0}));
}

TEST(AddressRing, ThereIsNoneIfAHostNeedsOneAddressToSendAndAnotherToReceive) {
  EXPECT_EQ(close_ring({{1}, {0, unreached}}), RingPicks{});
}

} // namespace
} // namespace weft::job
