#pragma once

#include <span>
#include <vector>

#include "apps/sparse/analysis/graph.hpp"
#include "apps/sparse/executor.hpp"

// An order lists `vertices`, which rise, as they are to be eliminated. The graph's other vertices come later.
namespace triga::sparse {

/// Approximate minimum degree, by SuiteSparse's AMD or, if there are other vertices, CAMD.
std::vector<Index> order_by_degree(const Graph& graph, SubgraphCutter& cutter,
                                   std::span<const Index> vertices);

/// Collective. Nested dissection down to parts that minimum degree orders as well. Parts are tasks.
std::vector<Index> order_by_dissection(const Executor& executor, const Graph& graph,
                                       std::span<const Index> vertices, bool may_use_levels);

}  // namespace triga::sparse
