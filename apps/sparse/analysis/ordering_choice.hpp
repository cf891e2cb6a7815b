#pragma once

#include <span>
#include <utility>

#include "apps/sparse/analysis/elimination_tree.hpp"
#include "apps/sparse/executor.hpp"
#include "apps/sparse/options.hpp"

namespace triga::sparse {

/// The graph to order, and which of its vertices stay together or come last.
struct Orderer {
  const Graph& graph;
  std::span<const Index> partners, interior, schur_unknowns;
};

/// Whether the graph is like a mesh with large separators, so that trying minimum degree would be wasted
/// time.
bool is_large_mesh(const Graph& graph);

/// Collective. For `automatic` it tries minimum degree, and dissection too if the factor would be costly.
std::pair<Ordering, EliminationTree> choose_order(const Executor& executor, const Orderer& orderer,
                                                  Ordering wanted, Method method);

}  // namespace triga::sparse
