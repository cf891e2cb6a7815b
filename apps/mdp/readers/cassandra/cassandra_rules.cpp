#include "apps/mdp/readers/cassandra/cassandra_rules.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace triga::mdp {
namespace {

/// Of rules for the same cells only the last is kept, so that repeats cost nothing in each row they match.
std::vector<Rule> sorted(std::vector<Rule> rules) {
  const auto cells = [](const Rule& rule) {
    return std::tuple(rule.state, rule.action, rule.column, rule.observation);
  };
  std::ranges::sort(rules, {}, [&](const Rule& rule) { return std::pair(cells(rule), -rule.order); });
  rules.erase(std::ranges::unique(rules, {}, cells).begin(), rules.end());
  return rules;
}

std::span<const Rule> with_field(std::span<const Rule> rules, std::int32_t Rule::*field, std::int32_t value) {
  return std::ranges::equal_range(rules, value, {}, field);
}

}  // namespace

RuleTable::RuleTable(std::vector<Rule> for_any_state) : for_any_state_(sorted(std::move(for_any_state))) {}

void RuleTable::set_state_rules(std::vector<Rule> rules) {
  for_one_state_ = sorted(std::move(rules));
}

MatchingRules RuleTable::matching(std::int32_t action, std::int32_t state) const {
  const std::span<const Rule> own = with_field(for_one_state_, &Rule::state, state);
  return {with_field(for_any_state_, &Rule::action, Rule::any),
          with_field(for_any_state_, &Rule::action, action), with_field(own, &Rule::action, Rule::any),
          with_field(own, &Rule::action, action)};
}

void RuleRow::set_probabilities(const MatchingRules& rules, std::int32_t state, std::int32_t width,
                                const Distribution& start) {
  cells_.clear();
  line_ = 0;
  Rule whole_row;
  for (const std::span<const Rule> group : rules) {
    for (const Rule& rule : group) {
      line_ = std::max(line_, rule.line);
      if (rule.column != Rule::any && rule.column != Rule::reset) {
        cells_.push_back({rule.column == Rule::diagonal ? state : rule.column, rule.order, rule.value});
      } else if (rule.order > whole_row.order) {
        whole_row = rule;
      }
    }
  }
  std::erase_if(cells_, [&](const Cell& cell) { return cell.order < whole_row.order; });
  if (whole_row.column == Rule::reset) {
    for (const auto& [column, probability] : start) cells_.push_back({column, whole_row.order, probability});
  } else if (whole_row.value != 0) {
    for (std::int32_t column = 0; column < width; ++column)
      cells_.push_back({column, whole_row.order, whole_row.value});
  }
  keep_latest_per_column();
  std::erase_if(cells_, [](const Cell& cell) { return cell.value == 0; });
}

double RuleRow::set_rewards(const MatchingRules& rules, std::int32_t successor) {
  cells_.clear();
  Rule all_observations;
  for (const std::span<const Rule> group : rules) {
    for (const std::int32_t column : {Rule::any, successor}) {
      for (const Rule& rule : with_field(group, &Rule::column, column)) {
        if (rule.observation != Rule::any) {
          cells_.push_back({rule.observation, rule.order, rule.value});
        } else if (rule.order > all_observations.order) {
          all_observations = rule;
        }
      }
    }
  }
  std::erase_if(cells_, [&](const Cell& cell) { return cell.order < all_observations.order; });
  keep_latest_per_column();
  return all_observations.value;
}

double RuleRow::value_or(std::int32_t column, double otherwise) const {
  const auto cell = std::ranges::lower_bound(cells_, column, {}, &Cell::column);
  return cell != cells_.end() && cell->column == column ? cell->value : otherwise;
}

double RuleRow::sum() const {
  double total = 0;
  for (const Cell& cell : cells_) total += cell.value;
  return total;
}

void RuleRow::keep_latest_per_column() {
  const auto latest_first = [](const Cell& cell) { return std::pair(cell.column, -cell.order); };
  if (!std::ranges::is_sorted(cells_, {}, latest_first)) std::ranges::sort(cells_, {}, latest_first);
  cells_.erase(std::ranges::unique(cells_, {}, &Cell::column).begin(), cells_.end());
}

}  // namespace triga::mdp
