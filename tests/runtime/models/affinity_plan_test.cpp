#include "runtime/models/affinity_plan.hpp"

#include <gtest/gtest.h>

#include "tests/runtime/models/test_work.hpp"

namespace triga::detail {
namespace {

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
    const auto affinity = plan.worker_for(tile, std::array{&gpu, &gpu, &core}, megabyte);
    if (!affinity) return -1;
    tiles += *affinity == AffinityPlan::cores ? 1 : 0;
  }
  return tiles;
}

TEST(AffinityPlan, GivesAThinTileToASlowDeviceAndTakesItBackIfThatIsSlowerStill) {
  const std::array workers{Worker{.statistics = {.kind = DeviceKind::opencl, .memory_budget = 1 << 30}},
                           Worker{}};
  // Unlike tiles stay with one core.
  constexpr int the_core = 1;
  for (const auto& [slowness, affinity] : {std::pair{4.0, 0}, std::pair{8.0, the_core}}) {
    PerformanceModel core(rates);
    PerformanceModel device(rates);
    core.record(megabyte, 1);
    device.record(megabyte, slowness);
    AffinityPlan plan(workers, {1e6, 5e6});
    EXPECT_EQ(plan.worker_for(0, std::array{&device, &core}, megabyte), affinity);
    EXPECT_EQ(plan.worker_for(1, std::array{&device, &core}, megabyte), the_core);
  }
}

TEST(AffinityPlan, AssignsByTheForeseenWorkAndNotByTheBytesOfHalos) {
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

TEST(AffinityPlan, AssignsTilesBySpeedAndLeavesOutADeviceThatGainsLittle) {
  EXPECT_EQ(tiles_at_home_on_the_core(1), 10);
  EXPECT_EQ(tiles_at_home_on_the_core(0.02), 0);
  EXPECT_EQ(tiles_at_home_on_the_core(100), 40);
  EXPECT_EQ(tiles_at_home_on_the_core(1, 4 << 20), -1) << "tiles that do not fit are left to the scheduler";
}

}  // namespace
}  // namespace triga::detail
