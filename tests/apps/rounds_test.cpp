// What a rank is handed in a round of each solver, in dry runs on many ranks.

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "apps/advect/examples.hpp"
#include "apps/advect/solve.hpp"
#include "apps/hydro/read_problem.hpp"
#include "apps/hydro/solve.hpp"
#include "apps/mdp/load.hpp"
#include "apps/mdp/solve.hpp"
#include "runtime/comm/local_communicator.hpp"
#include "runtime/rehearsal.hpp"

namespace triga {
namespace {

constexpr int log2_of_ranks = 6;
using Solve = std::function<void(Runtime&, std::int64_t rounds)>;

/// For each rank, in collective calls.
std::vector<std::int64_t> parts_received(const Solve& solve, std::int64_t rounds) {
  std::vector<std::int64_t> parts(1 << log2_of_ranks);
  simulate_ranks(1 << log2_of_ranks, [&](const std::shared_ptr<Ranks>& ranks) {
    const SimulatedNode node{2, {"cpu", 1e10, 1e10, 1 << 30}};
    Runtime runtime({.devices = {DeviceKind::cpu}, .rehearses = true, .simulated_node = node}, ranks);
    solve(runtime, rounds);
    parts[ranks->rank()] = dynamic_cast<detail::LocalCommunicator&>(ranks->communicator()).parts_received();
  });
  return parts;
}

/// The most of any rank. So few rounds are all submitted.
std::int64_t parts_in_a_round(const Solve& solve) {
  std::vector<std::int64_t> more = parts_received(solve, 6);
  std::ranges::transform(more, parts_received(solve, 4), more.begin(), std::minus{});
  return divide_up(std::ranges::max(more), 2);
}

TEST(Rounds, HydroAgreesOnItsStepInOneTree) {
  const hydro::Problem problem = hydro::make_example("sedov", Index3{32, 32, 32});
  EXPECT_EQ(parts_in_a_round([&](Runtime& runtime, std::int64_t cycles) {
              hydro::solve(runtime, problem, {.max_cycles = cycles});
            }),
            log2_of_ranks);
}

TEST(Rounds, AdvectNeedsNoReduction) {
  const advect::Problem problem = advect::make_waves(std::array<std::int64_t, 2>{256, 256}).problem;
  EXPECT_EQ(parts_in_a_round([&](Runtime& runtime, std::int64_t steps) {
              advect::solve(runtime, problem, {.steps = steps});
            }),
            0);
}

TEST(Rounds, ASweepOfAnMdpNeedsNoReduction) {
  EXPECT_EQ(parts_in_a_round([](Runtime& runtime, std::int64_t sweeps) {
              mdp::solve(runtime, mdp::load(runtime, mdp::Example{"maze", 4096}),
                         {.discount = 0.99, .max_iterations = sweeps});
            }),
            0);
}

}  // namespace
}  // namespace triga
