#include "apps/mdp/readers/explicit/transition_rewards.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "apps/formats/text/text.hpp"
#include "apps/mdp/readers/model_checks.hpp"

namespace triga::mdp {

using formats::take_word;

TransitionRewards::TransitionRewards(const std::filesystem::path& path, const ExplicitHeader& model,
                                     IndexRange kept)
    : model_(model),
      kept_(kept),
      file_(path, RewardLines::Kind::transition, model),
      in_step_(is_sorted(path)) {
  if (!in_step_) {
    while (const auto entry = read_entry()) held_.push_back(*entry);
    std::ranges::sort(held_, std::greater(), &Entry::choice);
  }
  advance();
}

double TransitionRewards::expected(const TextChoice& choice) {
  gather({choice.state, choice.index});
  if (of_choice_.empty()) return 0;
  double sum = 0;
  for (std::size_t index = 0; index < choice.successors.size(); ++index) {
    auto entry = std::ranges::lower_bound(of_choice_, choice.successors[index], {}, &Entry::successor);
    if (entry == of_choice_.end() || entry->successor != choice.successors[index]) continue;
    sum += choice.probabilities[index] * entry->reward;
    entry->is_used = true;
  }
  for (const Entry& entry : of_choice_) {
    if (!entry.is_used) check_unmatched(entry);
  }
  return sum;
}

void TransitionRewards::finish() {
  for (; next_; advance()) check_unmatched(*next_);
}

TransitionRewards::ChoiceKey TransitionRewards::take_key(const formats::LineReader& lines,
                                                         std::string_view& rest) const {
  const std::int32_t state = parse_state(lines, take_word(rest), model_.states);
  return {state, model_.is_chain ? 0 : lines.count(take_word(rest), "a choice's index")};
}

bool TransitionRewards::is_sorted(const std::filesystem::path& path) const {
  RewardLines file(path, RewardLines::Kind::transition, model_);
  ChoiceKey previous;
  while (auto rest = file.next()) {
    if (rest->find(':') != std::string_view::npos) {
      file.lines().fail("rewards in row form are not supported; export them with one transition per line");
    }
    const ChoiceKey key = take_key(file.lines(), *rest);
    if (key < previous) return false;
    previous = key;
  }
  return true;
}

std::optional<TransitionRewards::Entry> TransitionRewards::read_entry() {
  const formats::LineReader& lines = file_.lines();
  while (auto rest = file_.next()) {
    Entry entry{.choice = take_key(lines, *rest), .line = lines.line_number()};
    if (in_step_ && entry.choice.first >= kept_.end) break;
    if (!kept_.contains(entry.choice.first)) continue;
    entry.successor = parse_state(lines, take_word(*rest), model_.states);
    entry.reward = parse_reward(lines, take_word(*rest));
    lines.expect_end(*rest);
    return entry;
  }
  return std::nullopt;
}

void TransitionRewards::advance() {
  if (in_step_) {
    next_ = read_entry();
  } else if (held_.empty()) {
    next_.reset();
  } else {
    next_ = held_.back();
    held_.pop_back();
  }
}

/// Leaves one entry per successor in `of_choice_`, ascending.
void TransitionRewards::gather(const ChoiceKey& choice) {
  of_choice_.clear();
  for (; next_ && next_->choice < choice; advance()) check_unmatched(*next_);
  for (; next_ && next_->choice == choice; advance()) of_choice_.push_back(*next_);
  std::ranges::sort(of_choice_, {}, &Entry::successor);
  const auto repeats = std::ranges::unique(of_choice_, [this](const Entry& left, const Entry& right) {
    if (left.successor == right.successor && left.reward != right.reward) {
      file_.lines().fail_at(
          std::max(left.line, right.line),
          fmt::format("this transition has another reward on line {}", std::min(left.line, right.line)));
    }
    return left.successor == right.successor;
  });
  of_choice_.erase(repeats.begin(), repeats.end());
}

void TransitionRewards::check_unmatched(const Entry& entry) const {
  if (entry.reward == 0) return;
  file_.lines().fail_at(
      entry.line, fmt::format("{}: the model has no transition to state {} to reward",
                              describe_choice(entry.choice.first, entry.choice.second), entry.successor));
}

}  // namespace triga::mdp
