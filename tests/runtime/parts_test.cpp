// The parts of the runtime that need no workers.

#include <gtest/gtest.h>

#include <fstream>

#include "runtime/error.hpp"
#include "runtime/io/files.hpp"
#include "runtime/machine/cgroup.hpp"
#include "runtime/machine/placement.hpp"
#include "runtime/models/affinity_plan.hpp"
#include "runtime/models/model_store.hpp"
#include "runtime/models/trials.hpp"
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

TEST(Shares, FollowTheirWeightsAndAreNeverEmpty) {
  using Ends = std::vector<std::int64_t>;
  EXPECT_EQ(share_ends(10, std::array{1.0, 1.0, 1.0}), (Ends{4, 7, 10}));
  EXPECT_EQ(share_ends(12, std::array{1.0, 2.0, 3.0}), (Ends{2, 6, 12}));
  EXPECT_EQ(share_ends(12, std::array{1e-9, 5.0, 1e-9}), (Ends{1, 11, 12}));
  EXPECT_EQ(share_ends(2, std::array{1.0, 2.0, 9.0}), (Ends{1, 2, 2}));
}

/// The tiles that a core keeps, beside two GPUs that take `gpu_seconds` for its one.
int tiles_at_home_on_the_core(double gpu_seconds, std::int64_t gpu_memory = 1 << 30) {
  std::vector<Worker> workers(3);
  for (const int gpu : {0, 1}) {
    workers[gpu].statistics = {.kind = DeviceKind::cuda, .memory_budget = gpu_memory};
    workers[gpu].is_gpu = true;
  }
  PerformanceModel core(rates);
  PerformanceModel gpu(rates);
  core.record(megabyte, 1);
  gpu.record(megabyte, gpu_seconds);
  AffinityPlan plan(workers, std::vector(40, megabyte.bytes));
  int tiles = 0;
  for (int tile = 0; tile < 40; ++tile) {
    const auto home = plan.worker_for(tile, std::array{&gpu, &gpu, &core}, megabyte);
    if (!home) return -1;
    tiles += *home == AffinityPlan::cores ? 1 : 0;
  }
  return tiles;
}

TEST(AffinityPlan, GivesAThinTileToASlowDeviceAndTakesItBackIfThatIsSlowerStill) {
  const std::array workers{Worker{.statistics = {.kind = DeviceKind::opencl, .memory_budget = 1 << 30}},
                           Worker{}};
  // Unlike tiles stay with one core.
  constexpr int the_core = 1;
  for (const auto& [slowness, home] : {std::pair{4.0, 0}, std::pair{8.0, the_core}}) {
    PerformanceModel core(rates);
    PerformanceModel device(rates);
    core.record(megabyte, 1);
    device.record(megabyte, slowness);
    AffinityPlan plan(workers, {1e6, 5e6});
    EXPECT_EQ(plan.worker_for(0, std::array{&device, &core}, megabyte), home);
    EXPECT_EQ(plan.worker_for(1, std::array{&device, &core}, megabyte), the_core);
  }
}

TEST(AffinityPlan, DealsByTheForeseenWorkAndNotByTheBytesOfHalos) {
  const std::array workers{Worker{.statistics = {.kind = DeviceKind::opencl, .memory_budget = 1 << 30}},
                           Worker{}};
  const Codelet codelet{.name = "step", .cost = {.flops_per_item = 1}};
  PerformanceModel core(rates);
  PerformanceModel device(rates);
  core.record({.flops = 9e9, .bytes = 5e6}, 9);
  device.record({.flops = 1e9, .bytes = 3e6}, 4);
  const std::array models{&device, &core};
  for (const bool foresees : {false, true}) {
    AffinityPlan plan(workers, {3e6, 5e6});
    if (foresees) plan.foresee(codelet, models, std::array{1e9, 9e9});
    EXPECT_EQ(plan.worker_for(0, models, {.flops = 1e6, .bytes = 1e6}), foresees ? 0 : 1);
  }
}

TEST(AffinityPlan, DealsTilesBySpeedAndLeavesOutADeviceThatGainsLittle) {
  EXPECT_EQ(tiles_at_home_on_the_core(1), 10);
  EXPECT_EQ(tiles_at_home_on_the_core(0.02), 0);
  EXPECT_EQ(tiles_at_home_on_the_core(100), 40);
  EXPECT_EQ(tiles_at_home_on_the_core(1, 4 << 20), -1) << "tiles that do not fit are left to the scheduler";
}

TEST(Trials, OfASlowDeviceWaitUntilTheRunCanAffordThem) {
  constexpr double never = std::numeric_limits<double>::infinity();
  Trials trials;
  Trials::ByKind<int> wanted{0, 0, 1};
  int tasks = 1;
  while (!trials.choose({0.1, never, 3.1}, wanted, 1) && tasks < 10000) ++tasks;
  EXPECT_NEAR(tasks, 3 / 0.015 / 0.1, 5);
  EXPECT_EQ(wanted[2], 0);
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

TEST(PerformanceModel, HandsOnTheMeanOfTheWholeRunAndNotItsEnd) {
  PerformanceModel model(rates);
  for (int task = 0; task < 1000; ++task) model.record(megabyte, task % 4 == 0 ? 0.006 : 0.004);
  for (int task = 0; task < 9; ++task) model.record(megabyte, 0.001);
  EXPECT_DOUBLE_EQ(model.predict(megabyte), 0.001);
  EXPECT_NEAR(PerformanceModel(rates, model.learned()).predict(megabyte), 0.0045, 1e-9);
}

TEST(PerformanceModel, DoesNotScaleATinyTasksLaunchCostUp) {
  PerformanceModel model(rates);
  model.record({.bytes = 100}, 1e-3);
  EXPECT_LT(model.predict(megabyte), 0.012);
}

TEST(PerformanceModel, KeepsTasksOfTheSameBytesApartByTheirFlops) {
  PerformanceModel model(rates);
  model.record({.flops = 1e6, .bytes = 1e7}, 1);
  model.record({.flops = 1e9, .bytes = 1e7}, 5);
  EXPECT_DOUBLE_EQ(model.predict({.flops = 1e6, .bytes = 1e7}), 1);
  EXPECT_DOUBLE_EQ(model.predict({.flops = 4e9, .bytes = 4e7}), 20);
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

TEST(ModelStore, KeepsFormat1TimingsWhenItSavesAndNoticesAChangedDigit) {
  const TemporaryFolder folder(testing::TempDir());
  const auto path = ModelStore(folder.path(), "device", rates).path();
  std::ofstream(path)
      << R"({"format":1,"device":"device","codelets":{"first":{"version":"1","seconds_per_byte":[[19,[7e-6]]]}}})";
  teach(folder.path(), "second", 5);
  EXPECT_DOUBLE_EQ(
      ModelStore(folder.path(), "device", rates).model("first", "1").predict({.flops = 1e9, .bytes = 1e6}),
      7);
  std::string stored = read_file(path).value_or("");
  std::ofstream(path) << stored.replace(stored.find("7e-06"), 1, "8");
  EXPECT_EQ(ModelStore(folder.path(), "device", rates).model("second", "1").sample_count(), 0);
}

TEST(ModelStore, OpensFormat2) {
  const TemporaryFolder folder(testing::TempDir());
  std::ofstream(ModelStore(folder.path(), "device", rates).path())
      << R"({"checksum":"703327450a04f17c","codelets":{"first":{"timings":[[[19,0],[7e-06]]],"version":"1"}},"device":"device","format":2})";
  EXPECT_DOUBLE_EQ(ModelStore(folder.path(), "device", rates).model("first", "1").predict(megabyte), 7);
}

}  // namespace
}  // namespace triga::detail
