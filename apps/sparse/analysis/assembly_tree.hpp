#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "apps/sparse/analysis/elimination_tree.hpp"

namespace triga::sparse {

/// The fronts, each after its subtree. Unknowns are numbered in the order in which they are to be eliminated.
/// With Schur unknowns, the last front is the only root, has no pivots, and has them all as its border.
struct AssemblyTree {
  /// Front f eliminates the unknowns from `first_pivots[f]` up to `first_pivots[f + 1]`.
  std::vector<Index> first_pivots{0};
  /// Each front's other unknowns, rising: those of its contribution block.
  Lists<std::int64_t> borders;
  /// -1 for a root.
  std::vector<Index> parents;
  Lists<Index> children;

  [[nodiscard]] Index fronts() const { return static_cast<Index>(parents.size()); }
  [[nodiscard]] Index pivots(Index front) const { return first_pivots[front + 1] - first_pivots[front]; }
  [[nodiscard]] Index border_size(Index front) const { return static_cast<Index>(borders[front].size()); }
  [[nodiscard]] Index size(Index front) const { return pivots(front) + border_size(front); }
};

/// Joins the first `interior` columns into supernodes, and these into their parents where the zeros that this
/// stores cost less than a front of their own. A vertex stays beside its partner; `partners` may be empty.
/// `order` gets the graph's vertex for each unknown.
AssemblyTree assembly_tree(const Graph& graph, const EliminationTree& columns, Index interior,
                           std::span<const Index> partners, std::vector<Index>& order);

}  // namespace triga::sparse
