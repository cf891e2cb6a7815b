#pragma once

#include <span>
#include <vector>

#include "apps/sparse/analysis/graph.hpp"

namespace triga::sparse {

/// The elimination tree of a Cholesky factor, numbered so that each subtree is a range that ends in its root.
struct EliminationTree {
  /// The graph's vertex for each column.
  std::vector<Index> order;
  /// -1 for a root.
  std::vector<Index> parents;
  /// The entries of each column, with the diagonal.
  std::vector<Index> counts;

  /// Those of a Cholesky factorisation.
  [[nodiscard]] double flops() const;
};

/// `order` has every vertex. Those from `interior` on stay last, as a chain above all the others. A column
/// that is the parent of the one before it in `order` still follows it at once.
EliminationTree elimination_tree(const Graph& graph, std::span<const Index> order, Index interior);

/// Lists a forest's nodes with each after its subtree, and siblings in their own order. A parent's number is
/// above its children's.
std::vector<Index> postorder(std::span<const Index> parents);

}  // namespace triga::sparse
