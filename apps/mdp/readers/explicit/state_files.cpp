#include "apps/mdp/readers/explicit/state_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "apps/formats/text/text.hpp"
#include "apps/mdp/readers/explicit/reward_lines.hpp"
#include "apps/mdp/readers/model_checks.hpp"

namespace triga::mdp {

std::vector<double> read_state_rewards(const std::filesystem::path& path, const ExplicitHeader& model,
                                       IndexRange kept) {
  RewardLines file(path, RewardLines::Kind::state, model);
  std::vector<double> rewards(kept.size());
  std::vector<bool> is_set(kept.size());
  while (auto rest = file.next()) {
    const std::int32_t state = parse_state(file.lines(), formats::take_word(*rest), model.states);
    if (!kept.contains(state)) continue;
    const double reward = parse_reward(file.lines(), formats::take_word(*rest));
    file.lines().expect_end(*rest);
    const std::int64_t slot = state - kept.begin;
    if (is_set[slot] && rewards[slot] != reward) {
      file.lines().fail(fmt::format("state {} already has the reward {}", state, rewards[slot]));
    }
    rewards[slot] = reward;
    is_set[slot] = true;
  }
  return rewards;
}

std::vector<std::string> read_state_names(const std::filesystem::path& path, std::int64_t states) {
  formats::LineReader lines(path);
  lines.next_without_comment('#');
  if (!lines.line().starts_with('(')) lines.fail_expecting("the variables, such as (x,y)", lines.line());
  std::vector<std::string> names(states);
  while (lines.next_without_comment('#')) {
    std::string_view rest = lines.line();
    const std::int32_t state = parse_state(lines, formats::take_until(rest, ':'), states);
    if (!rest.starts_with('(') || !rest.ends_with(')')) lines.fail_expecting("values such as (3,true)", rest);
    if (!names[state].empty()) lines.fail(fmt::format("state {} is listed twice", state));
    names[state] = checked_name(lines, rest);
  }
  if (const auto missing = std::ranges::find(names, ""); missing != names.end()) {
    lines.fail(fmt::format("state {} is not listed; is the file cut off?", missing - names.begin()));
  }
  return names;
}

}  // namespace triga::mdp
