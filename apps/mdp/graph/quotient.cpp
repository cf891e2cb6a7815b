#include "apps/mdp/graph/quotient.hpp"

#include <algorithm>
#include <array>

#include "apps/mdp/model_builder.hpp"

namespace triga::mdp {
namespace {

constexpr std::int64_t tree_fan_out = 8;
constexpr std::array certain{1.0};

}  // namespace

Quotient::Quotient(const ChoiceGraph& graph, OpenProblem problem)
    : graph_(graph), problem_(std::move(problem)), idling_(problem_.usable.size()) {
  const auto& component = problem_.idle.component;
  for (std::int64_t state = graph.share().begin; problem_.may_idle && state < graph.share().end; ++state) {
    const std::int32_t index = graph.first_of(state, problem_.idle.inside);
    if (index >= 0 && (!is_member(state) || component[state] == state))
      idling_[graph.choices_of(state).begin + index] = true;
  }
  for (std::size_t choice = 0; choice < problem_.idle.inside.size(); ++choice) {
    if (problem_.idle.inside[choice]) problem_.usable[choice] = idling_[choice];
  }
  if (component.empty()) return;
  std::vector<std::int32_t> with_exits;
  for (auto state = static_cast<std::int32_t>(graph.share().begin); state < graph.share().end; ++state) {
    if (is_member(state) && graph.first_of(state, problem_.usable) >= 0) with_exits.push_back(state);
  }
  trees_ = graph.ranks().all_gather<std::int32_t>(with_exits);
  std::ranges::stable_sort(trees_, {}, [&](std::int32_t state) { return component[state]; });
  tree_start_.assign(component.size(), -1);
  tree_position_.assign(component.size(), -1);
  for (auto position = static_cast<std::int32_t>(trees_.size()) - 1; position >= 0; --position) {
    tree_position_[trees_[position]] = position;
    tree_start_[component[trees_[position]]] = position;
  }
}

bool Quotient::is_member(std::int64_t state) const {
  return !problem_.idle.component.empty() && problem_.idle.component[state] != EndComponents::none;
}

std::int32_t Quotient::entrance(std::int32_t state) const {
  return is_member(state) ? trees_[tree_start_[problem_.idle.component[state]]] : state;
}

std::span<const std::int32_t> Quotient::links_of(std::int32_t member) const {
  const auto& component = problem_.idle.component;
  const std::int64_t start = tree_start_[component[member]];
  if (tree_position_[member] < 0) return {&trees_[start], 1};
  const std::int64_t first =
      std::min(start + (tree_position_[member] - start) * tree_fan_out + 1, std::ssize(trees_));
  std::int64_t end = first;
  while (end < std::min(first + tree_fan_out, std::ssize(trees_)) &&
         component[trees_[end]] == component[member])
    ++end;
  return {trees_.data() + first, trees_.data() + end};
}

Model Quotient::rewrite(Runtime& runtime, Model model) {
  ModelBuilder builder(runtime);
  builder.begin_like(model);
  const auto add = [&](std::int32_t state, const Choice& choice, std::int32_t origin) {
    builder.add_choice(state, choice);
    origins_.push_back(origin);
  };
  const auto open_state = [&](std::int32_t state) {
    first_origin_.push_back(origins_.size());
    if (problem_.settled[state] != 0) add(state, {.reward = static_cast<double>(problem_.winning[state])}, 0);
    if (!is_member(state)) return;
    for (const std::int32_t& link : links_of(state)) add(state, {{&link, 1}, certain}, -1 - link);
  };

  std::vector<std::int32_t> successors;
  std::vector<double> probabilities;
  std::size_t number = 0;
  consume_choices(std::move(model), [&](std::int32_t state, std::int32_t index, const Choice& choice) {
    if (index == 0) open_state(state);
    const std::size_t own = number++;
    if (!problem_.usable[own] || problem_.settled[state] != 0) return;
    if (idling_[own]) return add(state, {}, index);
    successors.clear();
    probabilities.clear();
    double leaving = 0;
    double staying = 0;
    for (std::size_t i = 0; i < choice.successors.size(); ++i) {
      const std::int32_t successor = entrance(choice.successors[i]);
      (successor == state ? staying : leaving) += choice.probabilities[i];
      if (successor == state) continue;
      successors.push_back(successor);
      probabilities.push_back(choice.probabilities[i]);
    }
    // A choice that never leaves is of no use. Another is repeated until it does, and earns each time.
    if (leaving == 0 && staying > 0) return;
    for (double& probability : probabilities) probability /= leaving;
    const double repeats = staying > 0 ? (leaving + staying) / leaving : 1;
    add(state, {successors, probabilities, problem_.earns_rewards ? choice.reward * repeats : 0}, index);
  });
  return builder.finish();
}

void Quotient::restore(Solution& solution, const std::vector<std::int32_t>& settled_policy) const {
  const IndexRange share = graph_.share();
  auto& policy = solution.policy;
  for (std::size_t own = 0; own < policy.size(); ++own) {
    const bool is_settled = problem_.settled[share.begin + own] != 0;
    policy[own] = is_settled ? settled_policy[own] : origins_[first_origin_[own] + policy[own]];
  }
  if (trees_.empty()) return;

  // Each component leaves by the exit that its tree leads to, and its other members make their way there.
  const auto values = graph_.ranks().all_gather<double>(solution.values);
  const auto decisions = graph_.ranks().all_gather<std::int32_t>(policy);
  StateSet exits(values.size());
  for (const std::int32_t member : trees_) {
    if (entrance(member) != member) continue;
    std::int32_t exit = member;
    while (decisions[exit] < 0) exit = -1 - decisions[exit];
    exits[exit] = 1;
  }
  graph_.attract_by_some(exits, problem_.idle.inside, &policy);
  for (auto state = static_cast<std::int32_t>(share.begin); state < share.end; ++state) {
    solution.values[state - share.begin] = values[entrance(state)];
  }
}

}  // namespace triga::mdp
