// What sweeps on a node of many cores submit, from the task graph of a dry run.

#include <gtest/gtest.h>

#include <algorithm>

#include "apps/mdp/iteration/iterate.hpp"
#include "apps/mdp/load.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/support/numbers.hpp"

namespace triga::mdp {
namespace {

struct Round {
  std::int64_t tasks = 0;
  std::size_t most_handles = 0;
  double seconds = 0;
  double longest = 0;
};

/// The tasks between fences in 24 backups and their residual, which are too few for the rows to be copied.
std::vector<Round> rounds_of(const Example& example, int cores, std::optional<std::int64_t> tile_bytes = {}) {
  RuntimeOptions options{.devices = {DeviceKind::cpu}, .rehearses = true};
  options.simulated_node = SimulatedNode{cores, {"cpu", 5e12, 400e9, 512 * 1024 * mebibyte}};
  options.tile_bytes = tile_bytes;
  Runtime runtime(options);
  Bellman bellman(runtime, load(runtime, example), 0.9, false);
  Iterate iterate(bellman, 0);
  runtime.start_compute_clock();
  iterate.improve(24);
  iterate.residual();
  std::vector<Round> rounds(1);
  for (const GraphStep& step : finish_rehearsal(runtime).steps) {
    if (step.kind != GraphStep::Kind::task) continue;
    const double seconds = std::ranges::max(step.seconds);
    Round& round = rounds.back();
    if (seconds > 0) {
      round = {round.tasks + 1, std::max(round.most_handles, step.uses.size()), round.seconds + seconds,
               std::max(round.longest, seconds)};
    } else if (round.tasks > 0) {
      rounds.emplace_back();
    }
  }
  rounds.pop_back();
  return rounds;
}

void expect_level(const std::vector<Round>& rounds, std::int64_t tasks) {
  for (const Round& round : rounds) {
    EXPECT_EQ(round.tasks, tasks);
    EXPECT_EQ(round.most_handles, 1U);
    EXPECT_LE(round.longest, 1.05 * round.seconds / static_cast<double>(tasks));
  }
}

TEST(ManyCores, EachOf128GetsThreeSweepsOfAMazeInATaskWithOneHandle) {
  const auto rounds = rounds_of({"maze", 1'000'000}, 128);
  EXPECT_EQ(std::ssize(rounds), 24 / 3 + 1);
  expect_level(rounds, 128);
}

TEST(ManyCores, WiderTilesTakeMoreSweeps) {
  const auto rounds = rounds_of({"maze", 250'000}, 1, 2 * mebibyte);
  EXPECT_EQ(std::ssize(rounds), 3);
  expect_level(rounds, 18);
}

TEST(ManyCores, EachGetsOneSweepOfARandomModelInATaskWithOneHandle) {
  for (const int cores : {128, 384}) {
    const auto rounds = rounds_of({"random", 600'000}, cores);
    EXPECT_EQ(std::ssize(rounds), 24);
    expect_level(rounds, cores);
  }
}

}  // namespace
}  // namespace triga::mdp
