#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "apps/mdp/model.hpp"
#include "apps/mdp/row_sum.hpp"
#include "runtime/error.hpp"
#include "runtime/ranks.hpp"

// Inline, since these run for every row of a model.
namespace triga::mdp {

inline void merge(ModelSummary& all, const ModelSummary& part) {
  all.choices += part.choices;
  all.transitions += part.transitions;
  all.bytes += part.bytes;
  all.longest_row = std::max(all.longest_row, part.longest_row);
  all.least_row_sum = std::min(all.least_row_sum, part.least_row_sum);
  all.greatest_row_sum = std::max(all.greatest_row_sum, part.greatest_row_sum);
  all.row_excess = std::max(all.row_excess, part.row_excess);
  all.row_correction = std::max(all.row_correction, part.row_correction);
  all.reward_correction = std::max(all.reward_correction, part.reward_correction);
  all.least_reward = std::min(all.least_reward, part.least_reward);
  all.greatest_reward = std::max(all.greatest_reward, part.greatest_reward);
  all.highest_reward_size = std::max(all.highest_reward_size, part.highest_reward_size);
  all.lowest_reward_size = std::max(all.lowest_reward_size, part.lowest_reward_size);
  all.first_plus_infinity = std::min(all.first_plus_infinity, part.first_plus_infinity);
  all.first_minus_infinity = std::min(all.first_minus_infinity, part.first_minus_infinity);
  all.first_without_choice = std::min(all.first_without_choice, part.first_without_choice);
}

/// A row with an infinite reward is forbidden, so its sum does not count.
inline void summarise_row(ModelSummary& summary, double sum, double excess, std::int64_t length,
                          double reward) {
  ++summary.choices;
  summary.transitions += length;
  summary.longest_row = std::max(summary.longest_row, length);
  if (std::isinf(reward)) return;
  summary.least_row_sum = std::min(summary.least_row_sum, sum);
  summary.greatest_row_sum = std::max(summary.greatest_row_sum, sum);
  if (sum > 0) summary.row_excess = std::max(summary.row_excess, std::abs(excess));
  if (needs_normalising(excess, length))
    summary.row_correction = std::max(summary.row_correction, std::abs(excess));
}

/// Throws `InputError` for a reward that is not a number.
inline void summarise_state(ModelSummary& summary, std::int64_t state, std::span<const double> rewards) {
  ModelSummary own;
  for (const double reward : rewards) {
    if (std::isnan(reward)) throw InputError(fmt::format("state {}: a reward is not a number", state));
    if (std::isinf(reward)) {
      (reward > 0 ? own.first_plus_infinity : own.first_minus_infinity) = state;
    } else {
      own.least_reward = std::min(own.least_reward, reward);
      own.greatest_reward = std::max(own.greatest_reward, reward);
    }
  }
  if (own.least_reward > own.greatest_reward) {
    own.first_without_choice = state;
  } else {
    own.highest_reward_size = std::abs(own.greatest_reward);
    own.lowest_reward_size = std::abs(own.least_reward);
  }
  merge(summary, own);
}

/// Collective.
inline ModelSummary merge_ranks(const ModelSummary& own, Ranks& ranks) {
  ModelSummary all;
  for (const ModelSummary& part : ranks.from_each(own)) merge(all, part);
  return all;
}

}  // namespace triga::mdp
