#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "apps/mdp/readers/cassandra/cassandra_statements.hpp"

namespace triga::mdp {

/// The rules that match one action and state: a group for each way to use `*`, sorted by column.
using MatchingRules = std::array<std::span<const Rule>, 4>;

/// The rules of `T`, `O` or `R`, with their wildcards left unexpanded.
class RuleTable {
 public:
  RuleTable() = default;
  explicit RuleTable(std::vector<Rule> for_any_state);

  /// Replaces the rules that name a state.
  void set_state_rules(std::vector<Rule> rules);
  [[nodiscard]] bool empty() const { return for_any_state_.empty() && for_one_state_.empty(); }
  [[nodiscard]] MatchingRules matching(std::int32_t action, std::int32_t state) const;

 private:
  std::vector<Rule> for_any_state_;
  std::vector<Rule> for_one_state_;
};

/// One row of `T` or `O`, or one transition's rewards by observation, after all overwriting.
class RuleRow {
 public:
  struct Cell {
    std::int32_t column = 0;
    std::int64_t order = 0;
    double value = 0;
  };

  /// Becomes the nonzeros among the `width` probabilities of `state`'s row.
  void set_probabilities(const MatchingRules& rules, std::int32_t state, std::int32_t width,
                         const Distribution& start);
  /// Becomes the rewards that are set for single observations, and returns the reward for all others.
  double set_rewards(const MatchingRules& rules, std::int32_t successor);

  /// Ascending by column.
  [[nodiscard]] std::span<const Cell> cells() const { return cells_; }
  [[nodiscard]] double value_or(std::int32_t column, double otherwise) const;
  [[nodiscard]] double sum() const;
  /// Of the last rule that set probabilities in the row, or 0 if none did.
  [[nodiscard]] std::int64_t line() const { return line_; }

 private:
  void keep_latest_per_column();

  std::vector<Cell> cells_;
  std::int64_t line_ = 0;
};

}  // namespace triga::mdp
