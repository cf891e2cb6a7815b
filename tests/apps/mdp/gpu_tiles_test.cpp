// The launches that a dense model gives GPUs, from the task graph of a dry run.

#include <gtest/gtest.h>

#include <algorithm>

#include "apps/mdp/iteration/iterate.hpp"
#include "apps/mdp/load.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::mdp {
namespace {

constexpr std::int64_t gigabyte = 1024 * mebibyte;
constexpr std::int64_t warps_of_an_h100 = 8448;

/// The warps of each backup in one sweep, on H100s, but for the small tiles that are meant for cores.
std::vector<std::int64_t> warps_in_a_sweep(std::int64_t states, std::int32_t actions, int gpus,
                                           std::vector<DeviceKind> devices = {DeviceKind::cuda}) {
  const SimulatedNode node{
      16, {"cpu", 1.3e12, 400e9, 256 * gigabyte}, gpus, {"gpu", 30e12, 3e12, 80 * gigabyte}};
  Runtime runtime({.devices = std::move(devices), .rehearses = true, .simulated_node = node});
  Bellman bellman(runtime, load(runtime, Example{"dense", states, actions}), 0.9, false);
  Iterate(bellman, 0).improve(1);
  const TaskGraph graph = finish_rehearsal(runtime);
  std::vector<std::int64_t> warps;
  for (const GraphStep& step : graph.steps) {
    const auto bytes_of = [&](const GraphStep::Use& use) { return graph.buffer_bytes[use.buffer]; };
    if (step.kind != GraphStep::Kind::task || step.uses.empty()) continue;
    // A warp writes one double of the first buffer.
    if (bytes_of(std::ranges::max(step.uses, {}, bytes_of)) > 32 * mebibyte)
      warps.push_back(bytes_of(step.uses[0]) / 8);
  }
  return warps;
}

TEST(GpuTiles, EachGpuSweepsItsShareInOneFullLaunch) {
  for (const int gpus : {1, 2, 4}) {
    for (const std::int64_t states : {10'000, 15'000}) {
      EXPECT_EQ(std::ssize(warps_in_a_sweep(states, 4, gpus)), gpus);
    }
    const auto warps = warps_in_a_sweep(20'000, 4, gpus);
    ASSERT_FALSE(warps.empty());
    EXPECT_LE(std::ssize(warps), std::max(gpus, 2));
    EXPECT_GE(std::ranges::min(warps), warps_of_an_h100);
  }
}

TEST(GpuTiles, StayLargeBesideCores) {
  const auto warps = warps_in_a_sweep(20'000, 4, 1, {DeviceKind::cpu, DeviceKind::cuda});
  ASSERT_FALSE(warps.empty());
  EXPECT_LE(std::ssize(warps), 2);
  EXPECT_GE(std::ranges::min(warps), warps_of_an_h100);
}

TEST(GpuTiles, WarpsShareTheActionsOfFewStates) {
  const auto warps = warps_in_a_sweep(500, 1000, 1);
  ASSERT_EQ(std::ssize(warps), 1);
  EXPECT_GE(warps[0], warps_of_an_h100);
}

}  // namespace
}  // namespace triga::mdp
