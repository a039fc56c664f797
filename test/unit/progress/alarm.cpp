#include "progress/alarm.hpp"

#include <gtest/gtest.h>
#include <poll.h>

namespace weft::progress {
namespace {

bool rings_within(const Alarm &alarm, int milliseconds) {
  const auto [first, second] = alarm.descriptors();
  std::array<pollfd, 2> watched{{{first, POLLIN, 0}, {second, POLLIN, 0}}};
  return poll(watched.data(), watched.size(), milliseconds) > 0;
}

TEST(Alarm, OnlyTheLatestTimeCounts) {
  Alarm alarm;
  EXPECT_FALSE(rings_within(alarm, 0));
  for (const int postponements : {1, 2, 1}) { // So that each of its timers has to ring.
    alarm.set(Clock::now());
    EXPECT_TRUE(rings_within(alarm, 10'000));
    for (int count = 0; count < postponements; ++count) {
      alarm.set(Clock::now() + std::chrono::hours(1));
      EXPECT_FALSE(rings_within(alarm, 1));
    }
  }
}

} // namespace
} // namespace weft::progress
