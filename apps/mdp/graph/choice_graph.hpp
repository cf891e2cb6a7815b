#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "apps/mdp/model.hpp"
#include "runtime/ranks.hpp"

namespace triga::mdp {

/// A flag for every state of the model, the same on every rank.
using StateSet = std::vector<std::uint8_t>;
/// A flag for each of this rank's choices, in the order of `visit_choices`.
using ChoiceSet = std::vector<bool>;

StateSet labelled_states(const Model& model);
StateSet complement(StateSet states);
StateSet join(StateSet some, const StateSet& others);

/// Those of `choices` whose reward passes `test`.
template <class Test>
ChoiceSet choices_earning(const Model& model, ChoiceSet choices, Test test) {
  std::size_t number = 0;
  visit_choices(model, [&](std::int32_t /*state*/, std::int32_t /*index*/, const Choice& choice) {
    if (!test(choice.reward)) choices[number] = false;
    ++number;
  });
  return choices;
}

/// Which of this rank's choices can lead to each state, for searching a sparse model backwards. The searches
/// advance one step at a time on all ranks together, so what they find does not depend on the ranks.
class ChoiceGraph {
 public:
  ChoiceGraph(const Model& model, Ranks& ranks);

  /// Collective. Adds to `states` every state with a choice in `usable` that may lead into it, until none is
  /// left. If `policy` is given, each added state of the share gets a choice there that may bring it nearer.
  void attract_by_some(StateSet& states, const ChoiceSet& usable,
                       std::vector<std::int32_t>* policy = nullptr) const;

  /// Collective. Removes from `usable` the choices that may lead into `states`, and adds to `states` those
  /// that are left with none, until nothing changes. States in `exempt` are never added.
  void attract_by_all(StateSet& states, ChoiceSet& usable, const StateSet& exempt) const;

  /// Collective. The states that have one of `choices`.
  [[nodiscard]] StateSet states_with(const ChoiceSet& choices) const;
  /// `choices` without those of `states`.
  [[nodiscard]] ChoiceSet outside(const StateSet& states, ChoiceSet choices) const;

  /// The choices of one of this rank's states.
  [[nodiscard]] IndexRange choices_of(std::int64_t state) const {
    const auto own = static_cast<std::size_t>(state - share_.begin);
    return {first_choice_[own], first_choice_[own + 1]};
  }
  /// The index within `state` of its first choice in `choices`, or -1.
  [[nodiscard]] std::int32_t first_of(std::int64_t state, const ChoiceSet& choices) const;

  /// The choices that no infinite reward forbids.
  [[nodiscard]] const ChoiceSet& allowed() const { return allowed_; }
  /// The allowed choices with an empty row. They end a run, so it never reaches the goal.
  [[nodiscard]] const ChoiceSet& stopping() const { return stopping_; }
  /// The choices that lead only back to their own state. They connect nothing, and a search that counted them
  /// as a way to stay would peel a chain by one state per round.
  [[nodiscard]] const ChoiceSet& waiting() const { return waiting_; }
  [[nodiscard]] IndexRange share() const { return share_; }
  [[nodiscard]] Ranks& ranks() const { return ranks_; }

 private:
  [[nodiscard]] std::span<const std::uint32_t> choices_into(std::int32_t state) const;

  Ranks& ranks_;
  IndexRange share_;
  std::vector<std::uint32_t> first_choice_;
  std::vector<std::int32_t> state_of_;
  std::vector<std::size_t> first_predecessor_;
  std::vector<std::uint32_t> predecessors_;
  ChoiceSet allowed_;
  ChoiceSet stopping_;
  ChoiceSet waiting_;
};

}  // namespace triga::mdp
