#include "job/resources.hpp"

#include <gtest/gtest.h>

#include <fstream>

namespace weft::job {
namespace {

class ControlGroups : public testing::Test {
protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "weft-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    root_ = name;
  }
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const char *name, const char *text) {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text << '\n';
  }

  GroupLimits read(const char *membership) {
    write("membership", membership);
    return read_group_limits(root_ / "membership", root_);
  }

private:
  std::filesystem::path root_;
};

TEST_F(ControlGroups, TheTightestAncestorWins) {
  write("job/memory.max", "1000");
  write("job/step/memory.max", "2000");
  write("job/cpu.max", "400000 100000");
  write("job/step/cpu.max", "75000 50000");
  write("other/memory.max", "10");
  const GroupLimits limits = read("0::/job/step");
  EXPECT_EQ(limits.memory, 1000U);
  EXPECT_EQ(limits.cpus, 1.5);
}

TEST_F(ControlGroups, CachedFilesDoNotCountAsUsedMemory) {
  write("job/memory.max", "1000");
  write("job/memory.stat", "anon 300\nfile 650\nshmem 100");
  write("job/step/memory.max", "900");
  write("job/step/memory.stat", "anon 200\nfile 0\nshmem 0");
  EXPECT_EQ(available_memory(read("0::/job/step")), 600U);

  write("memory/job/memory.limit_in_bytes", "1000");
  write("memory/job/memory.stat", "rss 1\nshmem 2\ntotal_cache 900\ntotal_rss 70\ntotal_shmem 30");
  EXPECT_EQ(available_memory(read("4:memory:/job")), 900U);
}

TEST_F(ControlGroups, MaxAndMissingFilesAreNoLimit) {
  write("job/memory.max", "max");
  write("job/cpu.max", "max 100000");
  const GroupLimits limits = read("0::/job/step");
  EXPECT_EQ(limits.memory, std::nullopt);
  EXPECT_EQ(limits.cpus, std::nullopt);
}

TEST_F(ControlGroups, AContainerSeesItsOwnGroupAsTheRoot) {
  write("memory.max", "1000");
  EXPECT_EQ(read("0::/path/on/the/host").memory, 1000U);
}

TEST_F(ControlGroups, VersionOneHasATreeForEachController) {
  write("memory/memory.limit_in_bytes", "9223372036854771712");
  write("memory/a/memory.limit_in_bytes", "4096");
  write("cpu,cpuacct/cpu.cfs_quota_us", "-1");
  write("cpu,cpuacct/b/cpu.cfs_quota_us", "50000");
  write("cpu,cpuacct/b/cpu.cfs_period_us", "100000");
  const GroupLimits limits = read("5:cpuset:/\n4:memory:/a\n3:cpu,cpuacct:/b");
  EXPECT_EQ(limits.memory, 4096U);
  EXPECT_EQ(limits.cpus, 0.5);
}

TEST_F(ControlGroups, ControllersComeInAnyOrder) {
  write("cpuacct,cpu/b/cpu.cfs_quota_us", "50000");
  write("cpuacct,cpu/b/cpu.cfs_period_us", "100000");
  EXPECT_EQ(read("3:cpuacct,cpu:/b").cpus, 0.5);
}

TEST(UsableMemory, IsTheLesserOfTheLimitAndTheMachine) {
  EXPECT_EQ(usable_memory({4096, {}}), 4096U);
  EXPECT_EQ(usable_memory({SIZE_MAX, {}}), usable_memory({}));
}

} // namespace
} // namespace weft::job
