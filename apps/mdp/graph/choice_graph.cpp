#include "apps/mdp/graph/choice_graph.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "runtime/error.hpp"

namespace triga::mdp {
namespace {

std::vector<std::int32_t> members_of(const StateSet& states) {
  std::vector<std::int32_t> members;
  for (std::size_t state = 0; state < states.size(); ++state) {
    if (states[state] != 0) members.push_back(static_cast<std::int32_t>(state));
  }
  return members;
}

}  // namespace

StateSet labelled_states(const Model& model) {
  StateSet states(static_cast<std::size_t>(model.states()));
  for (const std::int32_t state : model.info.labelled) states.at(static_cast<std::size_t>(state)) = 1;
  return states;
}

StateSet complement(StateSet states) {
  for (auto& flag : states) flag = flag != 0 ? 0 : 1;
  return states;
}

StateSet join(StateSet some, const StateSet& others) {
  std::ranges::transform(some, others, some.begin(), std::bit_or{});
  return some;
}

ChoiceGraph::ChoiceGraph(const Model& model, Ranks& ranks)
    : ranks_(ranks),
      share_(model.tiling.share()),
      first_predecessor_(static_cast<std::size_t>(model.states()) + 1) {
  visit_choices(model, [&](std::int32_t state, std::int32_t index, const Choice& choice) {
    if (state_of_.size() == std::numeric_limits<std::uint32_t>::max()) {
      throw Error("a rank can analyse the graph of at most 2^32 choices; use more ranks");
    }
    if (index == 0) first_choice_.push_back(static_cast<std::uint32_t>(state_of_.size()));
    state_of_.push_back(state);
    allowed_.push_back(!std::isinf(choice.reward));
    stopping_.push_back(allowed_.back() && choice.successors.empty());
    waiting_.push_back(!choice.successors.empty() &&
                       std::ranges::count(choice.successors, state) == std::ssize(choice.successors));
    for (const std::int32_t successor : choice.successors) ++first_predecessor_[successor];
  });
  first_choice_.push_back(static_cast<std::uint32_t>(state_of_.size()));

  // Each list is filled from its end, which leaves the offset at its start.
  std::partial_sum(first_predecessor_.begin(), first_predecessor_.end(), first_predecessor_.begin());
  predecessors_.resize(first_predecessor_.back());
  std::uint32_t number = 0;
  visit_choices(model, [&](std::int32_t /*state*/, std::int32_t /*index*/, const Choice& choice) {
    for (const std::int32_t successor : choice.successors)
      predecessors_[--first_predecessor_[successor]] = number;
    ++number;
  });
}

std::span<const std::uint32_t> ChoiceGraph::choices_into(std::int32_t state) const {
  return {predecessors_.data() + first_predecessor_[state],
          predecessors_.data() + first_predecessor_[state + 1]};
}

std::int32_t ChoiceGraph::first_of(std::int64_t state, const ChoiceSet& choices) const {
  const IndexRange own = choices_of(state);
  const auto found =
      std::find(choices.begin() + own.begin, choices.begin() + own.end, true) - choices.begin();
  return found < own.end ? static_cast<std::int32_t>(found - own.begin) : -1;
}

StateSet ChoiceGraph::states_with(const ChoiceSet& choices) const {
  StateSet own;
  for (std::int64_t state = share_.begin; state < share_.end; ++state)
    own.push_back(first_of(state, choices) < 0 ? 0 : 1);
  return ranks_.all_gather<std::uint8_t>(own);
}

ChoiceSet ChoiceGraph::outside(const StateSet& states, ChoiceSet choices) const {
  for (std::size_t choice = 0; choice < choices.size(); ++choice) {
    if (states[state_of_[choice]] != 0) choices[choice] = false;
  }
  return choices;
}

void ChoiceGraph::attract_by_some(StateSet& states, const ChoiceSet& usable,
                                  std::vector<std::int32_t>* policy) const {
  constexpr std::uint8_t just_found = 2;
  std::vector<std::int32_t> found;
  for (auto frontier = members_of(states); !frontier.empty(); found.clear()) {
    for (const std::int32_t target : frontier) {
      for (const std::uint32_t choice : choices_into(target)) {
        const std::int32_t state = state_of_[choice];
        if (states[state] == 1 || !usable[choice]) continue;
        const bool is_new = std::exchange(states[state], just_found) == 0;
        if (is_new) found.push_back(state);
        if (policy == nullptr) continue;
        // Of the choices that lead one step nearer, the first is kept, in whatever order they are met.
        std::int32_t& decision = (*policy)[state - share_.begin];
        const auto index = static_cast<std::int32_t>(choice - choices_of(state).begin);
        decision = is_new ? index : std::min(decision, index);
      }
    }
    frontier = ranks_.all_gather<std::int32_t>(found);
    for (const std::int32_t state : frontier) states[state] = 1;
  }
}

void ChoiceGraph::attract_by_all(StateSet& states, ChoiceSet& usable, const StateSet& exempt) const {
  const auto is_open = [&](std::int64_t state) { return states[state] == 0 && exempt[state] == 0; };
  std::vector<std::int32_t> found;
  std::vector<std::int32_t> left(static_cast<std::size_t>(share_.size()));
  for (std::int64_t state = share_.begin; state < share_.end; ++state) {
    const IndexRange own = choices_of(state);
    std::int32_t& count = left[state - share_.begin];
    count = static_cast<std::int32_t>(std::count(usable.begin() + own.begin, usable.begin() + own.end, true));
    if (count == 0 && is_open(state)) found.push_back(static_cast<std::int32_t>(state));
  }
  for (const std::int32_t state : ranks_.all_gather<std::int32_t>(found)) states[state] = 1;

  for (auto frontier = members_of(states); !frontier.empty();) {
    found.clear();
    for (const std::int32_t target : frontier) {
      for (const std::uint32_t choice : choices_into(target)) {
        if (!usable[choice]) continue;
        usable[choice] = false;
        const std::int32_t state = state_of_[choice];
        if (--left[state - share_.begin] == 0 && is_open(state)) found.push_back(state);
      }
    }
    frontier = ranks_.all_gather<std::int32_t>(found);
    for (const std::int32_t state : frontier) states[state] = 1;
  }
}

}  // namespace triga::mdp
