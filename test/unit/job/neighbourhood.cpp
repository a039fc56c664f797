#include "job/neighbourhood.hpp"

#include <gtest/gtest.h>

namespace weft::job {
namespace {

using Pes = std::vector<int>;

// On a host that has every other PE of its job.
Pes neighbours(int me, int virtual_hosts, TransportChoice transport = TransportChoice::automatic) {
  Settings settings;
  settings.virtual_hosts = virtual_hosts;
  settings.transport = transport;
  const std::vector host{WorldPe{1}, WorldPe{3}, WorldPe{5}, WorldPe{7}, WorldPe{9}};
  Pes pes;
  std::ranges::transform(neighbourhood(WorldPe(me), host, settings), std::back_inserter(pes),
                         number);
  return pes;
}

TEST(Neighbourhood, IsTheWholeHost) { EXPECT_EQ(neighbours(5, 1), (Pes{1, 3, 5, 7, 9})); }

TEST(Neighbourhood, IsOnePeWhenAllGoesThroughTheFabric) {
  EXPECT_EQ(neighbours(5, 2, TransportChoice::ofi), Pes{5});
}

TEST(Neighbourhood, VirtualHostsTakeConsecutivePes) {
  for (const Pes &host : {Pes{1, 3, 5}, Pes{7, 9}})
    for (const int me : host)
      EXPECT_EQ(neighbours(me, 2), host) << me;
}

TEST(Neighbourhood, SpareVirtualHostsStayEmpty) { EXPECT_EQ(neighbours(9, INT32_MAX), Pes{9}); }

} // namespace
} // namespace weft::job
