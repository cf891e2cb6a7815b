#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "apps/mdp/readers/cassandra/cassandra_rules.hpp"
#include "apps/mdp/readers/cassandra/cassandra_survey.hpp"
#include "apps/mdp/readers/cassandra/rule_spool.hpp"
#include "apps/mdp/readers/label_formula.hpp"
#include "apps/mdp/readers/model_checks.hpp"
#include "apps/mdp/readers/model_readers.hpp"
#include "apps/mdp/readers/text_choice.hpp"
#include "apps/mdp/row_sum.hpp"
#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

/// The rules that bear on some runs of states, and the choices that follow from them.
class CassandraChoices {
 public:
  CassandraChoices(const ReadOptions& options, const Distribution& start, const std::vector<IndexRange>& runs)
      : tokens_(options.path), preamble_(read_preamble(tokens_, false)), start_(start) {
    const auto make_spool = [&] {
      return runs.size() == 1 ? RuleSpool() : RuleSpool(options.path.string() + " (sorted in TMPDIR)");
    };
    for (const IndexRange states : runs) runs_.push_back({states, make_spool(), make_spool()});
    sort_rules(options.needs_rewards);
  }

  void pass_to(ModelSink& sink) {
    for (Run& run : runs_) {
      transitions_.set_state_rules(run.transitions.take());
      rewards_.set_state_rules(run.rewards.take());
      pass_states(run.states, sink);
    }
  }

 private:
  struct Run {
    IndexRange states;
    RuleSpool transitions;
    RuleSpool rewards;
  };

  void sort_rules(bool needs_rewards) {
    std::map<RuleKind, std::vector<Rule>> for_any_state;
    std::vector<Rule> observations;
    read_statements(tokens_, preamble_, [&](RuleKind kind, const Rule& rule) {
      if (kind == RuleKind::reward && !needs_rewards) return;
      if (rule.state == Rule::any) return for_any_state[kind].push_back(rule);
      // Observations go by the state reached, which may be in any run.
      if (kind == RuleKind::observation) return observations.push_back(rule);
      const auto run =
          std::ranges::partition_point(runs_, [&](const Run& one) { return one.states.end <= rule.state; });
      if (run == runs_.end() || !run->states.contains(rule.state)) return;
      (kind == RuleKind::transition ? run->transitions : run->rewards).add(rule);
    });
    transitions_ = RuleTable(std::move(for_any_state[RuleKind::transition]));
    rewards_ = RuleTable(std::move(for_any_state[RuleKind::reward]));
    observations_ = RuleTable(std::move(for_any_state[RuleKind::observation]));
    observations_.set_state_rules(std::move(observations));
  }

  void pass_states(IndexRange states, ModelSink& sink) {
    TextChoice choice;
    for (auto state = static_cast<std::int32_t>(states.begin); state < states.end; ++state) {
      for (std::int32_t action = 0; action < preamble_.actions.count; ++action) {
        transition_row_.set_probabilities(transitions_.matching(action, state), state, preamble_.states.count,
                                          start_);
        check_sum(transition_row_, "", action, state);
        if (!observations_.empty()) load_observations(action, state);

        choice.restart(state, action, transition_row_.line());
        if (!preamble_.actions.names.names().empty()) choice.name = action;
        const MatchingRules reward_rules = rewards_.matching(action, state);
        double reward = 0;
        double correction = 0;
        for (const RuleRow::Cell& cell : transition_row_.cells()) {
          choice.add(cell.column, cell.value);
          const auto [own_reward, own_correction] = transition_reward(reward_rules, action, cell.column);
          reward += cell.value * own_reward;
          correction += cell.value * own_correction;
        }
        choice.pass_to(sink, reward, reward, correction);
      }
    }
  }

  /// The reward, and what normalising the observations' row adds to it.
  std::pair<double, double> transition_reward(const MatchingRules& rules, std::int32_t action,
                                              std::int32_t successor) {
    const double otherwise = reward_row_.set_rewards(rules, successor);
    if (reward_row_.cells().empty()) return {otherwise, 0};
    load_observations(action, successor);
    double reward = 0;
    for (const RuleRow::Cell& cell : observation_row_.cells()) {
      reward += cell.value * reward_row_.value_or(cell.column, otherwise);
    }
    return {reward, correction_of(reward, observation_row_.sum() - 1, std::ssize(observation_row_.cells()))};
  }

  void load_observations(std::int32_t action, std::int32_t state) {
    observation_row_.set_probabilities(observations_.matching(action, state), state,
                                       preamble_.observations.count, {});
    check_sum(observation_row_, "observation ", action, state);
  }

  void check_sum(const RuleRow& row, std::string_view kind, std::int32_t action, std::int32_t state) const {
    if (is_one(row.sum())) return;
    const bool is_unset = row.line() == 0;
    tokens_.fail_at(
        is_unset ? tokens_.line() : row.line(),
        fmt::format("{}, {}: {}{}{}", preamble_.states.describe(state), preamble_.actions.describe(action),
                    kind, describe_bad_sum(row.sum()), is_unset ? "; no statement sets them" : ""));
  }

  CassandraTokens tokens_;
  CassandraPreamble preamble_;
  const Distribution& start_;
  std::vector<Run> runs_;
  RuleTable transitions_;
  RuleTable observations_;
  RuleTable rewards_;
  RuleRow transition_row_;
  RuleRow observation_row_;
  RuleRow reward_row_;
};

ModelInfo describe_model(const ReadOptions& options, const CassandraPreamble& preamble,
                         const CassandraTokens& tokens) {
  ModelInfo info{.initial = resolve_start(preamble, tokens),
                 .action_names = preamble.actions.names.names(),
                 .discount = preamble.discount,
                 .minimize = preamble.holds_costs};
  if (options.needs_names) info.state_names = preamble.states.names.names();
  if (options.label) {
    const auto state_named = [&](const std::string& name) {
      if (const auto state = preamble.states.find(name)) return std::vector{*state};
      throw InputError(fmt::format("{}: a label here is a state's name, and {}", options.path.string(),
                                   preamble.states.describe_unknown(name)));
    };
    info.labelled = preamble.states.find(*options.label)
                        ? state_named(*options.label)
                        : LabelFormula(*options.label).evaluate(preamble.states.count, state_named);
  }
  if (options.needs_rewards && options.reward) {
    throw InputError(options.path.string() + ": a Cassandra file has one set of rewards; leave out --reward");
  }
  if (preamble.is_pomdp()) info.notes.emplace_back(pomdp_note);
  return info;
}

}  // namespace

ModelInfo read_cassandra_model(const ReadOptions& options, ModelSink& sink) {
  CassandraTokens tokens(options.path);
  const CassandraPreamble preamble = read_preamble(tokens, options.needs_names);
  const CassandraSurvey survey(tokens, preamble);
  ModelInfo info = describe_model(options, preamble, tokens);
  const IndexRange kept = sink.begin({.states = preamble.states.count, .transitions = survey.transitions()});
  if (!kept.empty()) CassandraChoices(options, info.initial, survey.split(kept)).pass_to(sink);
  return info;
}

}  // namespace triga::mdp
