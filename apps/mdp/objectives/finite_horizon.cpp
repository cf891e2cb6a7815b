#include "apps/mdp/objectives/finite_horizon.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apps/mdp/graph/rewrite.hpp"
#include "apps/mdp/iteration/converge.hpp"
#include "apps/mdp/iteration/relative_bound.hpp"
#include "runtime/engine/memory_limit.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

/// Between two measurements, which also notice a failed task.
constexpr std::int64_t measuring_interval = 256;

void check_room_for_policies(const Runtime& runtime, std::int64_t steps, std::int64_t states) {
  const double bytes = static_cast<double>(steps) * (static_cast<double>(states) * sizeof(std::int32_t) + 32);
  if (bytes <= static_cast<double>(runtime.memory_budget())) return;
  throw InputError(fmt::format("a policy for each of {} steps needs {}, and the memory budget is {}", steps,
                               format_amount(bytes), format_bytes(runtime.memory_budget())));
}

using Policies = std::vector<std::vector<std::int32_t>>;

/// Saves or loads those from `first` on, as the rows of one array.
void keep_policies(CheckpointState& state, Policies& policies, std::int64_t first, IndexRange states) {
  constexpr std::int64_t decisions_at_once = 1 << 18;
  const std::int64_t batch = 1 + decisions_at_once / (1 + states.size());
  for (std::vector<std::int32_t> rows; first < std::ssize(policies); first += batch, rows.clear()) {
    const IndexRange steps{first, std::min(first + batch, std::ssize(policies))};
    for (std::int64_t step = steps.begin; step < steps.end; ++step)
      rows.insert(rows.end(), policies[step].begin(), policies[step].end());
    state.keep("policies", std::span(rows), {{steps, states, {0, 1}}});
    for (std::int64_t step = steps.begin; state.is_loading() && step < steps.end; ++step)
      std::copy_n(rows.begin() + (step - first) * states.size(), states.size(), policies[step].begin());
  }
}

/// Where nothing cancels, each step's rounding is a share of every value, however small that is.
void bound_relatively(const Iterate& iterate, const Options& options, Solution& solution) {
  const Bellman& bellman = iterate.bellman();
  const double share = static_cast<double>(iterate.sweeps()) * bellman.rounding(1);
  const bool is_share = share < 0.25 && !bellman.summary().has_rewards_of_both_signs() &&
                        iterate.journal().sweeps_on_given_rows() == 0;
  std::vector<double> errors(solution.values.size(), solution.error_bound);
  for (std::size_t own = 0; is_share && own < errors.size(); ++own)
    errors[own] = std::min(errors[own], 2 * share * std::abs(solution.values[own]) + underflow_error / 2);
  set_relative_bound(solution, errors, bellman.summary(),
                     options.relative_tolerance.value_or(usual_tolerance), bellman.runtime().ranks());
}

/// `growth` bounds what one step adds to the size of a value.
Solution induct(Iterate& iterate, const Options& options, double growth) {
  const Bellman& bellman = iterate.bellman();
  const std::int64_t steps = options.horizon.value_or(0);
  if (options.policy_per_step) check_room_for_policies(bellman.runtime(), steps, bellman.tiling().size());
  Progress progress = bellman.runtime().progress("solving");
  const double contraction = bellman.contraction().greatest;
  const ModelSummary& summary = bellman.summary();

  Policies policies;
  std::int64_t saved = 0;
  const Journal::Scope kept(iterate.journal(), [&](CheckpointState& state) {
    const auto keep_new = [&](CheckpointState& to) {
      keep_policies(to, policies, saved, iterate.first_share());
    };
    if (saved == std::ssize(policies)) return;
    state.is_loading() ? keep_new(state) : iterate.journal().checkpoint().add_to_history(keep_new);
    saved = std::ssize(policies);
  });
  double magnitude = growth;
  double error = 0;
  for (std::int64_t step = 1; step <= steps; ++step) {
    const std::int64_t next_measured =
        std::min(steps, divide_up(step, measuring_interval) * measuring_interval);
    if (iterate.sweeps() < step) {
      const std::int64_t left = next_measured - iterate.sweeps();
      const std::int64_t batch = options.policy_per_step ? 1 : std::min(left, iterate.sweeps_at_once());
      iterate.improve(batch, batch == left);
    }
    if (options.policy_per_step) policies.push_back(iterate.policy_on_host());
    magnitude = std::max(magnitude, growth + contraction * magnitude);
    if (step == next_measured) magnitude = iterate.residual().magnitude;
    error = contraction * error + bellman.rounding(magnitude);
    if (step <= iterate.journal().sweeps_on_given_rows())
      error += 2 * (summary.row_correction * magnitude + summary.reward_correction);
    progress.update(static_cast<double>(step) / static_cast<double>(steps));
  }
  iterate.journal().finish(iterate.sweeps());

  Solution solution = describe_effort(iterate, Stop::reached);
  solution.error_bound = error;
  solution.values = iterate.in_model_terms(iterate.values_on_host());
  bound_relatively(iterate, options, solution);

  solution.policy = steps > 0 ? iterate.policy_on_host() : std::vector<std::int32_t>(solution.values.size());
  // The last sweep makes the first decision.
  solution.policy_per_step.assign(std::make_move_iterator(policies.rbegin()),
                                  std::make_move_iterator(policies.rend()));
  return solution;
}

}  // namespace

Solution solve_finite_horizon(Runtime& runtime, Model model, const Options& options, Journal* journal) {
  const double growth =
      options.minimize ? model.summary.lowest_reward_size : model.summary.highest_reward_size;
  Bellman bellman(runtime, std::move(model), options.discount, options.minimize);
  Iterate iterate(bellman, 0, options.horizon.value_or(0), journal);
  return induct(iterate, options, growth);
}

Solution solve_bounded_reach(Runtime& runtime, Model model, const Options& options, Journal* journal) {
  const StateSet goal = labelled_states(model);
  const IndexRange share = model.tiling.share();
  Bellman bellman(runtime, stop_at_goal(runtime, std::move(model), goal, options.minimize), 1,
                  options.minimize);

  Iterate iterate(bellman, 0, options.horizon.value_or(0), journal);
  std::vector<double> reached(goal.begin() + share.begin, goal.begin() + share.end);
  if (options.minimize) {
    for (double& value : reached) value = -value;
  }
  iterate.assign_values(reached);
  Solution solution = induct(iterate, options, 1);
  for (double& probability : solution.values) probability = std::clamp(probability, 0.0, 1.0);
  return solution;
}

}  // namespace triga::mdp
