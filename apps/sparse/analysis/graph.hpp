#pragma once

#include <span>
#include <vector>

#include "apps/sparse/sparse_matrix.hpp"

namespace triga::sparse {

/// Lists of indices, one after the other.
template <class Offset>
struct Lists {
  std::vector<Offset> starts{0};
  std::vector<Index> items;

  [[nodiscard]] Index size() const { return static_cast<Index>(starts.size()) - 1; }
  std::span<const Index> operator[](Index list) const {
    return {items.data() + starts[list], items.data() + starts[list + 1]};
  }
  /// Ends a list with the items that were added since the last one.
  void close() { starts.push_back(static_cast<Offset>(items.size())); }
};

/// Each vertex's neighbours, in any order. Edges go both ways, and there are no loops.
using Graph = Lists<Index>;

/// For each of `count` groups, the indices whose `group_of` names it, rising. A negative one is in no group.
Lists<Index> members_of_groups(std::span<const Index> group_of, Index count);

/// The pattern of B + B^T, where B has column j of the matrix at `column_places[j]`.
Graph graph_of(const SparseMatrix& matrix, std::span<const Index> column_places);

/// A vertex for each group, joined to another where any of their members are.
Graph quotient(const Graph& graph, std::span<const Index> group_of, const Lists<Index>& members);

/// For each of the `vertices`, an earlier one that seems to have the same neighbours, as the unknowns at one
/// node of a mesh do. The rest get -1.
std::vector<Index> find_twins(const Graph& graph, std::span<const Index> vertices);

/// Cuts subgraphs out of one graph, each in time proportional to its own size.
class SubgraphCutter {
 public:
  explicit SubgraphCutter(const Graph& graph) : graph_(graph), places_(graph.size(), -1) {}

  /// Vertex i of the result is `vertices[i]`.
  Graph induced(std::span<const Index> vertices);
  /// As above, followed by their neighbours outside, which are joined only to the `vertices`.
  Graph with_halo(std::span<const Index> vertices);

 private:
  const Graph& graph_;
  std::vector<Index> places_;
};

std::vector<Index> identity(Index size);
std::vector<Index> inverse_of(std::span<const Index> permutation);

}  // namespace triga::sparse
