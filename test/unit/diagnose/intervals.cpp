#include "diagnose/profile/intervals.hpp"

#include <gtest/gtest.h>

#include <functional>

namespace weft::diagnose {
namespace {

constexpr std::int64_t microsecond = 1000, millisecond = 1000 * microsecond;

// Two PEs compute and then meet, again and again. Returns each one's waiting for the other.
std::vector<double> late_in_steps(int steps, std::int64_t latency,
                                  const std::function<std::int64_t(int step, int pe)> &work) {
  std::vector<IntervalsOfPe> pes(2, {{}, 1});
  std::int64_t start = 0;
  for (int step = 0; step < steps; ++step) {
    const std::int64_t end = start + std::max(work(step, 0), work(step, 1)) + latency;
    for (const int pe : {0, 1})
      pes[pe].intervals.add(start + work(step, pe), end, true, most_intervals(2));
    start = end;
  }
  return waiting_for_late_pes(pes);
}

TEST(Intervals, ASlowNetworkMakesNobodyLate) {
  for (const std::int64_t latency : {50 * microsecond, 20 * millisecond})
    EXPECT_EQ(late_in_steps(1000, latency, [](int, int) { return 10 * microsecond; }),
              (std::vector{0.0, 0.0}));
}

TEST(Intervals, OnlyTheExtraWorkIsLatenessHoweverShortTheSteps) {
  const auto late = late_in_steps(10000, 50 * microsecond,
                                  [](int, int pe) { return (10 + 20 * pe) * microsecond; });
  EXPECT_NEAR(late[0], 0.2, 1e-6);
  EXPECT_EQ(late[1], 0);
}

TEST(Intervals, PesThatTakeTurnsAreEachLate) {
  for (const double late : late_in_steps(100, millisecond, [](int step, int pe) {
         return step % 2 == pe ? 40 * millisecond : 0;
       }))
    EXPECT_NEAR(late, 2.0, 0.05);
}

TEST(Intervals, TransfersAreNeverWaitingForALatePe) {
  std::vector<IntervalsOfPe> pes(2, {{}, 1});
  pes[0].intervals.add(0, 100 * millisecond, false, 64);
  EXPECT_EQ(waiting_for_late_pes(pes), (std::vector{0.0, 0.0}));
}

TEST(Intervals, ALongRunKeepsItsTotalsInBoundedMemory) {
  constexpr std::int64_t hour = 3600'000 * millisecond;
  Intervals brief;
  Intervals all;
  brief.add(0, millisecond, true, 64);
  all.add(millisecond, hour, true, 64);
  all += brief;
  EXPECT_LE(all.in_library.size(), 64U);
  EXPECT_NEAR(waiting_for_late_pes({{all, 1}, {brief, 1}})[0], 3600 - 0.001, 1e-6);
}

} // namespace
} // namespace weft::diagnose
