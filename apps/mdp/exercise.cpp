#include "apps/mdp/exercise.hpp"

#include <cmath>

#include "apps/mdp/iteration/interval_iteration.hpp"
#include "apps/mdp/iteration/krylov.hpp"
#include "apps/mdp/load.hpp"

namespace triga::mdp {
namespace {

/// Only a dense tile with few states, on a GPU, would need this in a sweep.
void exercise_dense_parts(Runtime& runtime, std::int64_t bytes) {
  constexpr std::int64_t parts = 16;
  const std::int64_t states = runtime.tile_bytes(bytes) / (12 * parts) + 1;
  const DenseParts results{1, runtime.upload<double>(std::vector<double>(states * parts)),
                           runtime.upload<std::int32_t>(std::vector<std::int32_t>(states * parts))};
  const auto y = runtime.allocate<double>(states);
  const auto policy = runtime.allocate<std::int32_t>(states);
  for (int round = 0; round < 6; ++round) results.choose(runtime, y, policy, 0);
}

}  // namespace

void exercise(Runtime& runtime, std::int64_t bytes) {
  exercise_dense_parts(runtime, bytes);
  const auto dense_states = static_cast<std::int64_t>(std::sqrt(static_cast<double>(bytes) / 32));
  for (const Example& example :
       {Example{"dense", dense_states}, Example{"random", bytes / 420}, Example{"forest", bytes / 64}}) {
    Bellman bellman(runtime, load(runtime, example), 0.99, true);
    Iterate iterate(bellman, 0);
    // Short rows are copied to another layout after two dozen sweeps.
    const int sweeps = example.name == "forest" ? 28 : 4;
    for (int round = 0; round < 3; ++round) {
      // One at a time, so that both layouts are timed.
      const int count = round == 0 ? sweeps : 1;
      for (int sweep = 0; sweep < count; ++sweep) iterate.improve(1, false);
      for (int sweep = 0; sweep < count; ++sweep) iterate.follow(1);
      evaluate_by_krylov(iterate, 0, 1);
      iterate.shift(1);
      iterate.move_origin(iterate.residual().magnitude);
    }
    if (example.name == "dense") continue;
    const auto states = static_cast<std::size_t>(iterate.first_share().size());
    Intervals intervals{std::vector(states, -1e3), std::vector(states, 1e3), iterate.policy_on_host()};
    Progress progress = runtime.progress("calibrating");
    narrow_intervals(iterate, intervals, {.max_iterations = iterate.improvements() + 4}, 0, progress);
  }
  runtime.wait();
}

}  // namespace triga::mdp
