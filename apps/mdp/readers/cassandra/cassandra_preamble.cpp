#include "apps/mdp/readers/cassandra/cassandra_preamble.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apps/formats/text/text.hpp"
#include "apps/mdp/readers/model_checks.hpp"
#include "runtime/io/text_encoding.hpp"

namespace triga::mdp {
namespace {

using StartKind = StartStatement::Kind;

std::vector<std::string> take_list(CassandraTokens& tokens, std::string_view what) {
  tokens.expect_colon();
  std::vector<std::string> words;
  for (; !tokens.at_statement_or_end(); tokens.advance()) words.emplace_back(tokens.current());
  if (words.empty()) tokens.fail_expecting(what);
  return words;
}

void read_dimension(CassandraTokens& tokens, Dimension& dimension, bool checks_names) {
  if (dimension.count > 0) tokens.fail(fmt::format("the {}s are declared twice", dimension.noun));
  dimension.line = tokens.line();
  const auto fail = [&](const std::string& cause) { tokens.fail_at(dimension.line, cause); };
  const std::vector<std::string> words = take_list(tokens, "a count or a list of names");
  if (words.size() == 1 && words[0].find_first_of("+-.0123456789") == 0 && formats::parse_number(words[0])) {
    const std::int64_t count = formats::parse_count(words[0]).value_or(0);
    if (count < 1 || count > max_states) {
      fail(fmt::format("a model has 1 to {} {}s, not {}", max_states, dimension.noun,
                       formats::quote(words[0])));
    }
    dimension.count = static_cast<std::int32_t>(count);
    return;
  }
  for (const std::string& name : words) {
    if (checks_names && !io::is_utf8(name)) fail(describe_bad_name(name));
    if (dimension.names.add(name) != dimension.count++) {
      fail(fmt::format("the {} {} is listed twice", dimension.noun, formats::quote(name)));
    }
  }
}

double read_discount(CassandraTokens& tokens) {
  tokens.expect_colon();
  const double discount = formats::parse_number(tokens.current()).value_or(-1);
  if (!(discount >= 0 && discount <= 1)) tokens.fail_expecting("a discount from 0 to 1");
  tokens.advance();
  return discount;
}

bool read_holds_costs(CassandraTokens& tokens) {
  tokens.expect_colon();
  if (tokens.accept("cost") || tokens.accept("costs")) return true;
  if (tokens.accept("reward") || tokens.accept("rewards")) return false;
  tokens.fail_expecting("'reward' or 'cost'");
}

StartStatement read_start(CassandraTokens& tokens) {
  StartStatement start{.kind = StartKind::plain, .line = tokens.line()};
  if (tokens.accept("include")) {
    start.kind = StartKind::include;
  } else if (tokens.accept("exclude")) {
    start.kind = StartKind::exclude;
  }
  start.words = take_list(tokens, "states or their probabilities");
  return start;
}

/// With one state, `start: 0` names it and `start: 1` is its probability.
bool lists_probabilities(const StartStatement& start, const Dimension& states) {
  const auto is_number = [](const std::string& word) { return formats::parse_number(word).has_value(); };
  const auto is_state = [&](const std::string& word) { return states.find(word).has_value(); };
  if (start.kind != StartKind::plain || !std::ranges::all_of(start.words, is_number)) return false;
  if (start.words.size() == 1) return states.count == 1 && !is_state(start.words[0]);
  return std::ssize(start.words) == states.count || states.names.names().empty() ||
         !std::ranges::all_of(start.words, is_state);
}

Distribution parse_distribution(const StartStatement& start, std::int32_t states,
                                const CassandraTokens& tokens) {
  const auto fail = [&](const std::string& cause) { tokens.fail_at(start.line, "start: " + cause); };
  if (std::ssize(start.words) != states) {
    fail(fmt::format("expected {} probabilities, found {}", states, start.words.size()));
  }
  Distribution distribution;
  double sum = 0;
  for (std::int32_t state = 0; state < states; ++state) {
    const double probability = formats::parse_number(start.words[state]).value_or(0);
    if (!is_probability(probability)) fail(describe_bad_probability(probability));
    if (probability > 0) distribution.emplace_back(state, probability);
    sum += probability;
  }
  if (!is_one(sum)) fail(describe_bad_sum(sum));
  return distribution;
}

}  // namespace

std::optional<std::int32_t> Dimension::find(std::string_view word, std::int32_t near) const {
  for (const std::int32_t guess : {near, near + 1}) {
    if (guess < std::ssize(names.names()) && names.names()[guess] == word) return guess;
  }
  if (const auto named = names.find(word)) return named;
  const std::int64_t index = formats::parse_count(word).value_or(count);
  return index < count ? std::optional(static_cast<std::int32_t>(index)) : std::nullopt;
}

std::string Dimension::describe_unknown(std::string_view word) const {
  if (const auto index = formats::parse_count(word)) return describe_bad_index(noun, *index, count);
  return fmt::format(
      "there is no {} {}; the {}s are {}", noun, formats::quote(word), noun,
      names.names().empty() ? fmt::format("0 to {}", count - 1) : formats::quote_list(names.names()));
}

std::string Dimension::describe(std::int32_t index) const {
  return fmt::format("{} {}", noun,
                     names.names().empty() ? std::to_string(index) : formats::quote(names.names()[index]));
}

CassandraPreamble read_preamble(CassandraTokens& tokens, bool checks_names) {
  CassandraPreamble preamble;
  while (true) {
    if (tokens.accept("discount")) {
      preamble.discount = read_discount(tokens);
    } else if (tokens.accept("values")) {
      preamble.holds_costs = read_holds_costs(tokens);
    } else if (tokens.accept("states")) {
      read_dimension(tokens, preamble.states, checks_names);
    } else if (tokens.accept("actions")) {
      read_dimension(tokens, preamble.actions, checks_names);
    } else if (tokens.accept("observations")) {
      read_dimension(tokens, preamble.observations, false);
    } else if (tokens.accept("start")) {
      preamble.start = read_start(tokens);
    } else {
      break;
    }
  }
  if (preamble.states.count == 0) tokens.fail_expecting("'states:'");
  if (preamble.actions.count == 0) tokens.fail_expecting("'actions:'");
  return preamble;
}

Distribution resolve_start(const CassandraPreamble& preamble, const CassandraTokens& tokens) {
  const StartStatement& start = preamble.start;
  const Dimension& states = preamble.states;
  if (start.kind == StartKind::absent && !preamble.is_pomdp()) return {{0, 1.0}};
  if (lists_probabilities(start, states)) return parse_distribution(start, states.count, tokens);

  const bool is_uniform = start.kind == StartKind::absent ||
                          (start.words.size() == 1 && formats::to_lower(start.words[0]) == "uniform");
  std::vector<bool> is_listed(states.count, is_uniform);
  for (std::size_t index = 0; !is_uniform && index < start.words.size(); ++index) {
    const auto state = states.find(start.words[index]);
    if (!state) tokens.fail_at(start.line, "start: " + states.describe_unknown(start.words[index]));
    is_listed[*state] = true;
  }
  Distribution distribution;
  for (std::int32_t state = 0; state < states.count; ++state) {
    if (is_listed[state] != (start.kind == StartKind::exclude)) distribution.emplace_back(state, 0);
  }
  if (distribution.empty()) tokens.fail_at(start.line, "start: every state is excluded");
  for (auto& [state, probability] : distribution) probability = 1 / static_cast<double>(distribution.size());
  return distribution;
}

}  // namespace triga::mdp
