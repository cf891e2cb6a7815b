#pragma once

#include <cstdint>
#include <vector>

#include "apps/mdp/graph/end_components.hpp"
#include "apps/mdp/solve.hpp"

namespace triga::mdp {

/// What is left to compute once the graph has been analysed.
struct OpenProblem {
  /// States whose values are known; a run stops there.
  StateSet settled;
  /// Settled states where it earns 1 on stopping.
  StateSet winning;
  /// The choices that an optimal policy may take.
  ChoiceSet usable;
  bool earns_rewards = false;
  /// Where a policy could stay for ever at no gain or loss, which would stall the upper bound.
  EndComponents idle;
  /// Whether staying there is allowed, and earns 0.
  bool may_idle = false;
};

/// Turns an open problem into a shortest-path model on the same states, and its solution back.
///
/// An end component acts as one state with all its members' exits. Moving those rows to one state would move
/// them between ranks, so the members that have exits become a tree instead: runs enter at the root, and
/// choose their way down to an exit through choices that cost nothing.
class Quotient {
 public:
  /// Collective.
  Quotient(const ChoiceGraph& graph, OpenProblem problem);

  /// Collective. Rows are scaled to sum to 1, and a state's loop on itself is solved for.
  Model rewrite(Runtime& runtime, Model model);

  /// Collective. Turns the rewritten model's values and policy into the original's. Settled states get their
  /// choices from `settled_policy`, and their values are left to the caller.
  void restore(Solution& solution, const std::vector<std::int32_t>& settled_policy) const;

 private:
  /// Where runs that would enter `state` go.
  [[nodiscard]] std::int32_t entrance(std::int32_t state) const;
  [[nodiscard]] bool is_member(std::int64_t state) const;
  /// The states that a member can hand a run on to.
  [[nodiscard]] std::span<const std::int32_t> links_of(std::int32_t member) const;

  const ChoiceGraph& graph_;
  OpenProblem problem_;
  /// A choice for each place where a policy may idle. It stands for staying there, and so stops the run.
  ChoiceSet idling_;
  /// The members that have exits, by component and then by state. Each component's run is a heap.
  std::vector<std::int32_t> trees_;
  /// By the least state of a component, where its run begins; by a member, its position, or -1 if it has no
  /// exit.
  std::vector<std::int32_t> tree_start_;
  std::vector<std::int32_t> tree_position_;

  /// For each choice of the rewritten model: the index of the original, or -1 - state for a link to that
  /// state.
  std::vector<std::int32_t> origins_;
  std::vector<std::size_t> first_origin_;
};

}  // namespace triga::mdp
