#include "apps/mdp/readers/cassandra/cassandra_survey.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apps/mdp/readers/cassandra/cassandra_statements.hpp"
#include "apps/mdp/readers/model_checks.hpp"

namespace triga::mdp {
namespace {

constexpr std::int64_t buckets = 4096;
constexpr std::int64_t rules_per_run = (std::int64_t{16} << 20) / sizeof(Rule);
/// Each run keeps two scratch files open, so a huge file gets longer runs rather than more.
constexpr std::int64_t max_full_runs = 128;

/// What wildcards may expand to in a file of any size, and how much more for each number in the file.
constexpr double free_choices = 1 << 24;
constexpr double free_probabilities = 1 << 28;
constexpr double expansion_per_rule = 64;
/// The same for a transition's reward being weighted by one observation, which takes time but no memory.
constexpr double free_weightings = 0x1p32;

double start_size_bound(const CassandraPreamble& preamble) {
  const StartStatement& start = preamble.start;
  if (start.kind == StartStatement::Kind::absent) return preamble.is_pomdp() ? preamble.states.count : 1;
  const bool lists_all = start.kind != StartStatement::Kind::exclude && preamble.states.find(start.words[0]);
  return lists_all ? static_cast<double>(start.words.size()) : preamble.states.count;
}

double matched(std::int32_t field, double count) {
  return field == Rule::any ? count : 1;
}

double rows_set_by(const Rule& rule, const CassandraPreamble& preamble) {
  return matched(rule.action, preamble.actions.count) * matched(rule.state, preamble.states.count);
}

double nonzeros_set_by(const Rule& rule, const CassandraPreamble& preamble, std::int32_t width) {
  if (rule.value == 0) return 0;
  return rows_set_by(rule, preamble) *
         (rule.column == Rule::reset ? start_size_bound(preamble) : matched(rule.column, width));
}

}  // namespace

CassandraSurvey::CassandraSurvey(CassandraTokens& tokens, const CassandraPreamble& preamble)
    : states_per_bucket_(preamble.states.count / buckets + 1), rules_per_bucket_(buckets) {
  read_statements(tokens, preamble, [&](RuleKind kind, const Rule& rule) {
    ++rules_;
    if (kind != RuleKind::reward && rule.value == 0 && rule.column >= 0)
      zeros_ += rows_set_by(rule, preamble);
    if (kind == RuleKind::reward && rule.observation != Rule::any)
      observed_rewards_ +=
          rows_set_by(rule, preamble) * matched(rule.column, preamble.states.count) / preamble.states.count;
    if (kind == RuleKind::transition) transitions_ += nonzeros_set_by(rule, preamble, preamble.states.count);
    if (kind == RuleKind::observation) {
      observations_ += nonzeros_set_by(rule, preamble, preamble.observations.count);
    } else if (rule.state != Rule::any) {
      ++rules_per_bucket_[rule.state / states_per_bucket_];
    }
  });
  check_size(tokens, preamble);
}

void CassandraSurvey::check_size(const CassandraTokens& tokens, const CassandraPreamble& preamble) const {
  const double choices = static_cast<double>(preamble.states.count) * preamble.actions.count;
  const double allowance = expansion_per_rule * static_cast<double>(rules_);
  const auto fail = [&](const std::string& cause) {
    tokens.fail_at(preamble.states.line, fmt::format("{} states and {} actions {}", preamble.states.count,
                                                     preamble.actions.count, cause));
  };
  if (choices > std::max<double>(transitions_, unchecked_count)) {
    fail(fmt::format("are too many for the {} transitions in the file", transitions_));
  }
  if (choices > free_choices + allowance) fail("are too many for a file with so few statements");
  if (const double total = transitions_ + observations_ + zeros_; total > free_probabilities + allowance) {
    fail(fmt::format("make the wildcards expand to {:.3g} probabilities, which is too many", total));
  }
  if (const double weightings = transitions_ * (observations_ + observed_rewards_) / choices;
      observed_rewards_ > 0 && weightings > free_weightings + expansion_per_rule * allowance) {
    fail(fmt::format("make {:.3g} rewards to weight by observation, which is too many", weightings));
  }
  if (preamble.observations.count > unchecked_count + allowance) {
    tokens.fail_at(preamble.observations.line,
                   fmt::format("{} observations are too many for a file with so few statements",
                               preamble.observations.count));
  }
}

std::vector<IndexRange> CassandraSurvey::split(IndexRange kept) const {
  const std::int64_t budget = std::max(rules_per_run, rules_ / max_full_runs);
  std::vector<IndexRange> runs;
  std::int64_t held = 0;
  for (std::int64_t state = kept.begin; state < kept.end; state = runs.back().end) {
    const std::int64_t bucket = state / states_per_bucket_;
    held += rules_per_bucket_[bucket];
    if (runs.empty() || held > budget) {
      runs.push_back({state, state});
      held = rules_per_bucket_[bucket];
    }
    runs.back().end = std::min(kept.end, (bucket + 1) * states_per_bucket_);
  }
  return runs;
}

}  // namespace triga::mdp
