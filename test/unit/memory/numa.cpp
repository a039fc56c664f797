#include "memory/numa.hpp"
#include "job/topology.hpp"

#include <gtest/gtest.h>

namespace weft::memory {
namespace {

cpu_set_t set_of(std::initializer_list<int> members) {
  cpu_set_t cpus{};
  for (const int cpu : members)
    CPU_SET(cpu, &cpus);
  return cpus;
}

TEST(Numa, ANodeHoldsOnlySetsOfItsOwnProcessors) {
  std::string name = testing::TempDir() + "weft-XXXXXX";
  ASSERT_NE(mkdtemp(name.data()), nullptr);
  const std::filesystem::path nodes = name;
  for (const char *cpu : {"node0/cpu0", "node0/cpu2", "node1/cpu1", "node1/cpu3"})
    create_directories(nodes / cpu);

  EXPECT_TRUE(node_holds(0, set_of({0, 2}), nodes));
  EXPECT_TRUE(node_holds(1, set_of({3}), nodes));
  EXPECT_FALSE(node_holds(0, set_of({0, 1}), nodes));
  EXPECT_FALSE(node_holds(1, set_of({0}), nodes));
  remove_all(nodes);
  EXPECT_FALSE(node_holds(0, set_of({0}), nodes));
}

TEST(Locality, IsTheCacheAndNodeThatHoldAllOfAPesProcessors) {
  setenv("HWLOC_SYNTHETIC", "pack:2 numa:1 l3:2 core:2 pu:1", 1);
  const job::Topology topology;
  unsetenv("HWLOC_SYNTHETIC");
  const auto locality = [&](std::initializer_list<int> cpus) {
    cpu_set_t set;
    CPU_ZERO(&set);
    for (const int cpu : cpus)
      CPU_SET(cpu, &set);
    const auto [node, cache] = topology.locality_of(set);
    return std::pair<int, int>(node, cache);
  };
  EXPECT_EQ(locality({2}), std::pair(0, 1));
  EXPECT_EQ(locality({6, 7}), std::pair(1, 3));
  EXPECT_EQ(locality({5, 6}), std::pair(1, -1));
  EXPECT_EQ(locality({3, 4}), std::pair(-1, -1));
}

} // namespace
} // namespace weft::memory
