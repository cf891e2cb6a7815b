#pragma once

#include "apps/mdp/iteration/journal.hpp"
#include "apps/mdp/solve.hpp"

namespace triga::mdp {

/// What becomes of a policy that may never stop.
enum class Loops : std::uint8_t {
  /// There is none.
  none,
  /// It loses without bound.
  losing,
  /// Some have gains among their losses. If the losses are not found to prevail, the error bound is infinite.
  doubtful,
};

/// Collective. The optimal total reward of a model in which a run stops at an empty row. Some policy must
/// stop with probability 1. Fills in the values, policy, error bounds and effort.
Solution solve_shortest_path(Runtime& runtime, Model model, const Options& options, Loops loops,
                             Journal* journal = nullptr);

}  // namespace triga::mdp
