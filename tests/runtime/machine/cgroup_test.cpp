#include "runtime/machine/cgroup.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "runtime/io/files.hpp"

namespace triga::detail {
namespace {

TEST(Cgroup, TheTightestLimitOfAGroupAndItsAncestorsCounts) {
  const TemporaryFolder folder(testing::TempDir());
  const auto& root = folder.path();
  std::filesystem::create_directories(root / "job/step");
  std::filesystem::create_directories(root / "cpu,cpuacct/old");
  std::ofstream(root / "job/memory.max") << "1000000\n";
  std::ofstream(root / "job/step/memory.max") << "max\n";
  std::ofstream(root / "job/step/cpu.max") << "350000 100000\n";
  std::ofstream(root / "version2") << "0::/job/step\n";
  EXPECT_EQ(read_cgroup_limits(root / "version2", root).memory, 1000000);
  EXPECT_EQ(read_cgroup_limits(root / "version2", root).cores, 4);

  std::ofstream(root / "cpu,cpuacct/old/cpu.cfs_quota_us") << "200000\n";
  std::ofstream(root / "cpu,cpuacct/old/cpu.cfs_period_us") << "100000\n";
  std::ofstream(root / "version1") << "4:cpu,cpuacct:/old\n";
  EXPECT_EQ(read_cgroup_limits(root / "version1", root).memory, std::nullopt);
  EXPECT_EQ(read_cgroup_limits(root / "version1", root).cores, 2);
}

}  // namespace
}  // namespace triga::detail
