#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "apps/mdp/model.hpp"
#include "runtime/runtime.hpp"

namespace triga::mdp {

enum class Objective : std::uint8_t {
  /// Reward over `horizon` steps, or for ever if there is none and `discount` is below 1.
  reward,
  /// The probability of reaching a labelled state, within `horizon` steps if there is one.
  reach,
  /// Total reward until a labelled state.
  until,
};

enum class Method : std::uint8_t { automatic, value, policy };

struct Options {
  Objective objective = Objective::reward;
  std::optional<std::int64_t> horizon;
  double discount = 1;
  bool minimize = false;
  Method method = Method::automatic;
  /// Absolute, on every state's value.
  double tolerance = 1e-6;
  /// If unset, the solver gives up after ten million sweeps.
  std::optional<std::int64_t> max_iterations;
  /// With a horizon, keep the decisions of every step and not just the first.
  bool policy_per_step = false;
};

/// The vectors cover this rank's `states`; the rest is the same on every rank.
struct Solution {
  IndexRange states;
  std::vector<double> values;
  /// The index of a choice within its state. Following it attains `values` within `error_bound`.
  std::vector<std::int32_t> policy;
  /// The names of those choices, as indices into `ModelInfo::action_names`; empty if the model has none.
  std::vector<std::int32_t> action_names;
  /// The policy of each step in turn, if it was asked for.
  std::vector<std::vector<std::int32_t>> policy_per_step;

  double initial_value = 0;
  /// No value is farther than this from the optimum, rounding errors included.
  double error_bound = 0;
  /// Whether there is a horizon, or `error_bound` is within the tolerance. If not, `shortfall` says why.
  bool converged = false;
  std::string shortfall;
  /// `Method::policy` if any policy was evaluated.
  Method method = Method::value;
  /// Sweeps over all choices.
  std::int64_t iterations = 0;
  /// Those, and the sweeps over one policy's choices.
  std::int64_t sweeps = 0;
  /// The sweep of the checkpoint that the run went on from, if any.
  std::optional<std::int64_t> resumed_from;
};

/// Throws `InputError` for options that make no sense together.
void validate(const Options& options);

/// Collective. The same bits come out for any devices, scheduler, tile size and number of ranks.
/// Move the model in if it is not needed afterwards: some objectives rewrite it tile by tile.
Solution solve(Runtime& runtime, Model model, const Options& options);

}  // namespace triga::mdp
