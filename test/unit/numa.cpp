#include "memory/numa.hpp"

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

} // namespace
} // namespace weft::memory
