#pragma once

// A plain reference for tiny models: it tries every policy, and solves each chain by elimination.

#include <cstdint>
#include <vector>

#include "apps/mdp/solve.hpp"

namespace triga::mdp::testing {

struct Row {
  std::vector<std::int32_t> successors;
  std::vector<double> probabilities;
  double reward = 0;
};

struct PlainModel {
  /// By state, then by choice.
  std::vector<std::vector<Row>> rows;
  std::vector<std::int32_t> goal;
};

using Values = std::vector<long double>;

/// With `Objective::until`, a policy that may miss the goal is worth `missing`.
Values value_of_policy(const PlainModel& model, const std::vector<std::int32_t>& policy,
                       const Options& options, double missing);
Values optimal_values(const PlainModel& model, const Options& options, double missing);

}  // namespace triga::mdp::testing
