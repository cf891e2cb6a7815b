#include "apps/mdp/readers/model_checks.hpp"

#include <fmt/core.h>

#include <limits>

#include "apps/formats/text/text.hpp"
#include "runtime/io/text_encoding.hpp"

namespace triga::mdp {

using formats::LineReader;

std::string describe_choice(std::int64_t state, std::int64_t action) {
  return fmt::format("state {}, action {}", state, action);
}

std::string describe_bad_probability(double value) {
  if (std::isnan(value)) return "the probability is NaN";
  return fmt::format("the probability {} is {}", value, value < 0 ? "negative" : "above 1");
}

std::string describe_bad_sum(double sum) {
  return fmt::format("probabilities sum to {:.10g}, not 1", sum);
}

std::string describe_bad_index(std::string_view what, std::int64_t index, std::int64_t count) {
  return fmt::format("{} {} is out of range: indices run from 0 to {}", what, index, count - 1);
}

std::int32_t parse_state(const LineReader& lines, std::string_view word, std::int64_t states) {
  const std::int64_t state = lines.count(word, "a state's index");
  if (state >= states) lines.fail(describe_bad_index("state", state, states));
  return static_cast<std::int32_t>(state);
}

double parse_probability(const LineReader& lines, std::string_view word) {
  if (word.starts_with('['))
    lines.fail("interval models are not supported; give each transition one probability");
  const double probability = lines.number(word, "a probability");
  if (!is_probability(probability)) lines.fail(describe_bad_probability(probability));
  return probability;
}

double parse_reward(const LineReader& lines, std::string_view word) {
  const double reward = lines.number(word, "a reward");
  if (!std::isfinite(reward))
    lines.fail(fmt::format("the reward {} is not a finite number", formats::quote(word)));
  return reward;
}

std::string describe_bad_name(std::string_view name) {
  return fmt::format("the name {} is not UTF-8; save the file as UTF-8", formats::quote(name));
}

std::string_view checked_name(const formats::LineReader& lines, std::string_view name) {
  if (!io::is_utf8(name)) lines.fail(describe_bad_name(name));
  return name;
}

void check_state_count(const LineReader& lines, std::int64_t states) {
  if (states < 1 || states > max_states) {
    lines.fail(fmt::format("a model has 1 to {} states, not {}", max_states, states));
  }
}

void check_file_can_hold(const LineReader& lines, std::int64_t count, std::string_view things,
                         int bytes_each) {
  if (count <= unchecked_count) return;
  if (count > std::numeric_limits<std::int64_t>::max() / bytes_each ||
      !formats::holds_at_least(lines.path(), count * bytes_each)) {
    lines.fail(
        fmt::format("the file is too short for {} {}: it is cut off, or its header is wrong", count, things));
  }
}

void check_header_count(const LineReader& lines, std::string_view things, std::int64_t promised,
                        std::int64_t found) {
  if (promised == found) return;
  lines.fail(fmt::format("the header promises {} {}, but the file has {}{}", promised, things, found,
                         found < promised ? "; is it cut off?" : ""));
}

}  // namespace triga::mdp
