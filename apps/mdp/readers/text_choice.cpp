#include "apps/mdp/readers/text_choice.hpp"

#include <fmt/core.h>

#include <numeric>

#include "apps/mdp/readers/model_checks.hpp"
#include "apps/mdp/readers/without_zeros.hpp"
#include "apps/mdp/row_sum.hpp"

namespace triga::mdp {

void TextChoice::restart(std::int32_t new_state, std::int64_t new_index, std::int64_t line) {
  state = new_state;
  index = new_index;
  first_line = line;
  name = unnamed;
  successors.clear();
  probabilities.clear();
}

void TextChoice::check_sum(const formats::LineReader& lines) const {
  const double sum = std::accumulate(probabilities.begin(), probabilities.end(), 0.0);
  if (is_one(sum)) return;
  const char* const hint = lines.line().empty() && sum < 1 ? "; is the file cut off?" : "";
  lines.fail_at(first_line,
                fmt::format("{}: {}{}", describe_choice(state, index), describe_bad_sum(sum), hint));
}

void TextChoice::pass_to(ModelSink& sink, double reward, double weighted, double correction) {
  Choice choice = without_zeros(successors, probabilities);
  choice.reward = reward;
  choice.name = name;
  choice.reward_correction = correction + correction_of(weighted + correction, choice.probabilities);
  sink.add_choice(state, choice);
}

void DeadEnds::add(std::int32_t state, double state_reward, IndexRange kept, ModelSink& sink) {
  if (count_++ == 0) first_ = state;
  constexpr double certain = 1;
  if (kept.contains(state)) sink.add_choice(state, {{&state, 1}, {&certain, 1}, state_reward});
}

void DeadEnds::add_note(ModelInfo& info) const {
  if (count_ == 1)
    info.notes.push_back(fmt::format("state {} has no transitions and was given a self-loop", first_));
  if (count_ > 1) {
    info.notes.push_back(fmt::format(
        "{} states have no transitions and were given self-loops; the first is state {}", count_, first_));
  }
}

}  // namespace triga::mdp
