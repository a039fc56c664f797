#include "fabric/ofi/poll_rota.hpp"

#include <gtest/gtest.h>

namespace weft::fabric {
namespace {

// How often each endpoint is looked at in 100 polls, a microsecond apart, that find nothing.
std::pair<int, int> looks_at_datagrams_and_reliable(PollRota &rota) {
  std::pair<int, int> looks;
  const Clock::time_point start = Clock::now();
  for (int poll = 0; poll < 100; ++poll) {
    const Clock::time_point now = start + std::chrono::microseconds(poll);
    looks.first += rota.is_turn_of_datagrams(now) ? 1 : 0;
    looks.second += rota.is_turn_of_reliable(now, false) ? 1 : 0;
  }
  return looks;
}

TEST(PollRota, AfterADatagramTheReliableEndpointGetsGlancesUntilItHasWork) {
  PollRota rota;
  rota.note_datagram({});
  EXPECT_EQ(looks_at_datagrams_and_reliable(rota), std::pair(100, 25));
  rota.note_reliable();
  EXPECT_EQ(looks_at_datagrams_and_reliable(rota), std::pair(100, 100));
}

TEST(PollRota, AfterALongReliableRunDatagramsGetGlancesUntilAReset) {
  PollRota rota;
  for (int event = 0; event < 100; ++event)
    rota.note_reliable();
  EXPECT_EQ(looks_at_datagrams_and_reliable(rota), std::pair(25, 100));
  rota.reset();
  EXPECT_EQ(looks_at_datagrams_and_reliable(rota), std::pair(100, 100));
}

} // namespace
} // namespace weft::fabric
