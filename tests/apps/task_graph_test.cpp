// What the solvers submit in a round, on large simulated nodes and on many of them.

#include <gtest/gtest.h>

#include <functional>

#include "apps/advect/examples.hpp"
#include "apps/advect/solve.hpp"
#include "apps/hydro/read_problem.hpp"
#include "apps/hydro/solve.hpp"
#include "runtime/rehearsal.hpp"

namespace triga {
namespace {

using Solver = std::function<void(Runtime&, std::int64_t rounds)>;

constexpr std::int64_t ample_memory = std::int64_t{512} << 30;
const SimulatedNode cores_128{128, {"cpu", 5e12, 9e11, ample_memory}};
const SimulatedNode with_gpus{
    64, {"cpu", 2.5e12, 4e11, ample_memory}, 4, {"gpu", 3e13, 3e12, std::int64_t{80} << 30}};

struct Submitted {
  std::int64_t tasks = 0;
  std::int64_t fences = 0;
  std::int64_t messages = 0;
  /// Of the tasks.
  std::int64_t buffers = 0;

  bool operator==(const Submitted&) const = default;
};

/// The most of any rank.
Submitted submitted_in(const Solver& run, std::int64_t rounds, const SimulatedNode& node, int count) {
  Submitted most;
  simulate_ranks(count, [&](const std::shared_ptr<Ranks>& ranks) {
    Runtime runtime({.rehearses = true, .simulated_node = node}, ranks);
    run(runtime, rounds);
    Submitted own;
    for (const GraphStep& step : finish_rehearsal(runtime).steps) {
      const bool is_task = step.kind == GraphStep::Kind::task;
      (std::ranges::max(step.seconds) > 0 ? own.tasks : own.fences) += is_task ? 1 : 0;
      own.messages += step.kind == GraphStep::Kind::send || step.kind == GraphStep::Kind::receive ? 1 : 0;
      own.buffers += is_task && step.is_compute ? std::ssize(step.uses) : 0;
    }
    most = {std::max(most.tasks, own.tasks), std::max(most.fences, own.fences),
            std::max(most.messages, own.messages), std::max(most.buffers, own.buffers)};
  });
  return most;
}

Submitted in_a_round(const Solver& run) {
  const Submitted two = submitted_in(run, 2, cores_128, 1);
  const Submitted three = submitted_in(run, 3, cores_128, 1);
  return {three.tasks - two.tasks, three.fences - two.fences, 0, three.buffers - two.buffers};
}

Solver waves(const std::vector<std::int64_t>& cells) {
  return [problem = advect::make_waves(cells).problem](Runtime& runtime, std::int64_t steps) {
    advect::solve(runtime, problem, {.steps = steps, .steps_per_exchange = 1});
  };
}

Solver sedov(const Index3& zones) {
  return [problem = hydro::make_example("sedov", zones)](Runtime& runtime, std::int64_t cycles) {
    hydro::solve(runtime, problem, {.max_cycles = cycles});
  };
}

TEST(TaskGraph, EachOf128CoresGetsATaskWithFewBuffersInARound) {
  for (const Solver& run : {waves({2000, 2000}), waves({256, 256, 256}), sedov({90, 90, 90})}) {
    const Submitted round = in_a_round(run);
    EXPECT_GE(round.tasks, 120);
    EXPECT_LE(round.tasks, 129);
    EXPECT_LE(round.buffers, 5 * round.tasks);
    EXPECT_LE(round.fences, 8);
  }
}

TEST(TaskGraph, ARanksTasksAndMessagesAreTheSameOn1024RanksAsOn16) {
  const auto on = [](std::int64_t side) {
    const int ranks = static_cast<int>(side * side);
    // There is a cell for each node of the mesh.
    return std::array{submitted_in(waves({8192 * side, 8192 * side}), 2, with_gpus, ranks),
                      submitted_in(sedov({256 * side - 1, 256 * side - 1, 255}), 2, with_gpus, ranks)};
  };
  const auto few = on(4);
  EXPECT_GT(few[0].messages, 0);
  EXPECT_GT(few[1].messages, 0);
  EXPECT_TRUE(few == on(32));
}

}  // namespace
}  // namespace triga
