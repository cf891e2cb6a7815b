#include "apps/mdp/rehearse.hpp"

#include <algorithm>
#include <cmath>

#include "apps/mdp/iteration/converge.hpp"
#include "runtime/rehearsal.hpp"

namespace triga::mdp {
namespace {

/// Without a discount or a horizon nothing bounds their number.
constexpr double assumed_sweeps = 1000;
/// Enough for short rows to have been copied to their quicker layout.
constexpr std::int64_t sweeps_to_warm_up = 26;

std::int64_t count_sweeps(const ModelSummary& summary, const Options& options) {
  if (options.horizon) return *options.horizon;
  const auto [absolute, relative] = tolerances_of(options);
  const double reward = std::max({summary.highest_reward_size, summary.lowest_reward_size, 1e-100});
  const double tolerance = absolute ? *absolute : *relative * reward;
  const double needed = options.discount < 1 ? std::log(tolerance * (1 - options.discount) / reward) /
                                                   std::log(options.discount)
                                             : assumed_sweeps;
  const std::int64_t sweeps = std::llround(std::clamp(std::ceil(needed), 1.0, 1e7));
  return std::min(sweeps, options.max_iterations.value_or(sweeps));
}

}  // namespace

Solution rehearse(Runtime& runtime, Model model, const Options& options) {
  const std::int64_t sweeps = count_sweeps(model.summary, options);
  const bool is_dense = model.dense_actions > 0;
  Bellman bellman(runtime, std::move(model), options.discount, options.minimize);
  Iterate iterate(bellman, 0);
  const std::int64_t sample = std::clamp<std::int64_t>(iterate.sweeps_at_once(), 2, longest_batch);
  const std::int64_t warm_up = is_dense ? 2 : std::max(sweeps_to_warm_up, 2 * sample);
  rehearse_rounds(runtime, sweeps, warm_up, sample, [&](std::int64_t some) {
    for (const std::int64_t end = iterate.sweeps() + some; iterate.sweeps() < end;) {
      const std::int64_t left = end - iterate.sweeps();
      iterate.improve(options.horizon ? left : std::min(left, most_in_batch(iterate.sweeps())), false);
    }
  });
  return {.iterations = sweeps, .sweeps = sweeps};
}

}  // namespace triga::mdp
