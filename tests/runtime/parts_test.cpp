// The parts of the runtime that need no workers.

#include <gtest/gtest.h>

#include <fstream>

#include "runtime/detail/cgroup.hpp"
#include "runtime/detail/files.hpp"
#include "runtime/detail/model_store.hpp"
#include "runtime/detail/placement.hpp"
#include "runtime/error.hpp"
#include "runtime/options.hpp"
#include "runtime/tiling.hpp"

namespace triga::detail {
namespace {

constexpr NominalRates rates{.flops_per_second = 1e9, .bytes_per_second = 1e8};
constexpr Work megabyte{.bytes = 1e6};

TEST(Sizes, AreReadInPowersOf1024HoweverTheyAreSpelt) {
  EXPECT_EQ(parse_bytes("4096"), 4096);
  EXPECT_EQ(parse_bytes("4k"), 4096);
  EXPECT_EQ(parse_bytes("512M"), 512 << 20);
  EXPECT_EQ(parse_bytes("512 MB"), 512 << 20);
  EXPECT_EQ(parse_bytes("1.5GiB"), 3 << 29);
  for (const char* text : {"", "M", "0", "-1G", "12X", "1GG", "nan", "1e30T"}) {
    EXPECT_THROW(parse_bytes(text), InputError) << text;
  }
}

TEST(Tiling, CoversEveryIndexOnceAndCutsOnlyBetweenBlocks) {
  for (const std::int64_t size : {0, 1, 7, 64, 1001}) {
    for (const int ranks : {1, 2, 3, 9}) {
      std::int64_t next = 0;
      for (int rank = 0; rank < ranks; ++rank) {
        Tiling tiling(size, 8, rank, ranks);
        tiling.cut_evenly(50);
        for (const IndexRange tile : tiling.tiles()) {
          EXPECT_EQ(tile.begin, std::exchange(next, tile.end));
          EXPECT_EQ(tile.begin % 8, 0);
          EXPECT_TRUE(!tile.empty() && tile.size() <= 50);
        }
      }
      EXPECT_EQ(next, size);
    }
  }
}

TEST(Placement, GivesRanksTheirOwnDevicesOrSharesThemBetweenNeighbours) {
  EXPECT_EQ(share_out(4, 1, 2), (IndexRange{2, 4}));
  EXPECT_EQ(share_out(4, 3, 4), (IndexRange{3, 4}));
  EXPECT_EQ(share_out(2, 1, 4), (IndexRange{0, 1}));
  EXPECT_EQ(share_out(2, 2, 4), (IndexRange{1, 2}));
}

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

TEST(PerformanceModel, StartsFromWhicheverOfFlopsAndBytesTakesLonger) {
  EXPECT_DOUBLE_EQ(PerformanceModel(rates).predict(megabyte), 0.01);
  EXPECT_DOUBLE_EQ(PerformanceModel(rates).predict({.flops = 1e9, .bytes = 1e6}), 1);
}

TEST(PerformanceModel, IgnoresASpikeAndANegativeTimeButFollowsALastingChange) {
  PerformanceModel model(rates);
  for (const double seconds : {50.0, 0.002, -1.0, 0.002}) model.record(megabyte, seconds);
  EXPECT_DOUBLE_EQ(model.predict(megabyte), 0.002);
  for (int task = 0; task < 6; ++task) model.record(megabyte, 0.004);
  EXPECT_DOUBLE_EQ(model.predict(megabyte), 0.004);
}

TEST(PerformanceModel, DoesNotScaleATinyTasksLaunchCostUp) {
  PerformanceModel model(rates);
  model.record({.bytes = 100}, 1e-3);
  EXPECT_LT(model.predict(megabyte), 0.012);
}

void teach(const std::filesystem::path& folder, const char* codelet, double seconds) {
  ModelStore store(folder, "device", rates);
  store.model(codelet, "1").record(megabyte, seconds);
  store.save();
}

TEST(ModelStore, KeepsWhatSeveralJobsLearnForTheSameDeviceAndCode) {
  const TemporaryFolder folder(testing::TempDir());
  ModelStore slow_job(folder.path(), "device", rates);
  slow_job.model("first", "1").record(megabyte, 3);
  teach(folder.path(), "second", 5);
  slow_job.save();

  ModelStore later(folder.path(), "device", rates);
  EXPECT_DOUBLE_EQ(later.model("first", "1").predict(megabyte), 3);
  EXPECT_DOUBLE_EQ(later.model("second", "1").predict(megabyte), 5);
  EXPECT_EQ(later.model("second", "2").sample_count(), 0);
  EXPECT_EQ(ModelStore(folder.path(), "other", rates).model("first", "1").sample_count(), 0);
}

TEST(ModelStore, OpensFormat1AndDistrustsADamagedFile) {
  const TemporaryFolder folder(testing::TempDir());
  const auto path = ModelStore(folder.path(), "device", rates).path();
  const std::string stored =
      R"({"format":1,"device":"device","codelets":{"first":{"version":"1","seconds_per_byte":[[19,[7e-6]]]}}})";
  std::ofstream(path) << stored;
  EXPECT_DOUBLE_EQ(ModelStore(folder.path(), "device", rates).model("first", "1").predict(megabyte), 7);
  std::ofstream(path) << stored.substr(0, 60);
  EXPECT_EQ(ModelStore(folder.path(), "device", rates).model("first", "1").sample_count(), 0);
}

}  // namespace
}  // namespace triga::detail
