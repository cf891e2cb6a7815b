// The suite OnAnyRanks also runs under mpirun.

#include "runtime/balance.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <numeric>
#include <thread>

#include "tests/runtime/test_tasks.hpp"

namespace triga {
namespace {

TEST(OnAnyRanks, TheBalancerGivesARankThatTurnsSlowLessWork) {
  static const Codelet nap{
      .name = "nap", .cpu = [](const Launch& launch, const DeviceContext&) {
        std::this_thread::sleep_for(std::chrono::duration<double>(launch.arguments[1].as<double>()));
      }};
  Runtime runtime({.devices = {DeviceKind::cpu}, .cpus = 1});
  const int rank = runtime.ranks().rank();
  const int ranks = runtime.ranks().count();
  const Doubles token = filled(runtime, runtime.allocate<double>(1), 0);
  double share = 1.0 / ranks;
  Balancer balancer(
      runtime,
      [&] {
        return Balancer::Load{share, 0};
      },
      [&](std::span<const double> speeds) {
        share = speeds[rank] / std::reduce(speeds.begin(), speeds.end());
      });
  constexpr int rounds = 24;
  for (int round = 0; round < rounds && ranks > 1; ++round) {
    const double slowness = rank == 0 && round >= 6 ? 4 : 1;
    runtime.submit(Kernel<TRIGA_UPDATE(double), double>{&nap}, update(token), 0.1 * share * slowness);
    balancer.end_round(1000);
  }
  if (rank == 0) {
    EXPECT_NEAR(share, 1.0 / (1 + 4 * (ranks - 1)), 0.07);
  }
}

}  // namespace
}  // namespace triga
