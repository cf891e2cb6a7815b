#pragma once

#include <cstdint>
#include <limits>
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
  /// Total reward until a labelled state. A policy that may miss them all is worth an infinite value.
  until,
  /// Total reward for ever, or until a labelled state if one is reached.
  total,
};

enum class Method : std::uint8_t { automatic, value, policy };

inline constexpr double usual_tolerance = 1e-6;

struct Options {
  Objective objective = Objective::reward;
  std::optional<std::int64_t> horizon;
  double discount = 1;
  bool minimize = false;
  Method method = Method::automatic;
  /// Absolute and relative, on every state's value. If neither is set, both are `usual_tolerance`.
  std::optional<double> tolerance;
  std::optional<double> relative_tolerance;
  /// If unset, the solver gives up after ten million sweeps.
  std::optional<std::int64_t> max_iterations;
  /// With a horizon, keep the decisions of every step and not just the first.
  bool policy_per_step = false;
};

struct Tolerances {
  std::optional<double> absolute;
  std::optional<double> relative;
};

/// Those that apply; there is at least one.
Tolerances tolerances_of(const Options& options);

/// The vectors cover this rank's `states`; the rest is the same on every rank.
struct Solution {
  IndexRange states;
  std::vector<double> values;
  /// The index of a choice within its state, or see `ModelInfo::numbers_actions`. Following it attains
  /// `values` within `error_bound`.
  std::vector<std::int32_t> policy;
  /// The names of those choices, as indices into `ModelInfo::action_names`; empty if the model has none.
  std::vector<std::int32_t> action_names;
  /// The policy of each step in turn, if it was asked for.
  std::vector<std::vector<std::int32_t>> policy_per_step;

  double initial_value = 0;
  /// No value is farther than this from the optimum, rounding errors included.
  double error_bound = 0;
  /// The same as a share of the optimum, for every value that neither underflows nor cancels to about 0.
  /// Without a relative tolerance it is not sought, and may be infinite.
  double relative_error_bound = std::numeric_limits<double>::infinity();
  /// Bounds the error of the values that `relative_error_bound` leaves out.
  double error_bound_near_zero = 0;
  double initial_error_bound = 0;
  /// Whether there is a horizon, or the bounds are within the tolerances. Where doubles cannot hold the
  /// absolute one, the relative one is enough. If not, `shortfall` says which is missed, and why.
  bool converged = false;
  std::string shortfall;
  /// Whether any state's value is infinite.
  bool has_infinite_values = false;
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
