#include "apps/sparse/analysis/elimination_tree.hpp"

#include <algorithm>
#include <utility>

namespace triga::sparse {
namespace {

/// Liu's algorithm with path compression (SIAM J. Matrix Anal. Appl. 11, 1990).
std::vector<Index> find_parents(const Graph& graph, std::span<const Index> order, Index interior) {
  const std::vector<Index> places = inverse_of(order);
  std::vector<Index> parents(graph.size(), -1);
  std::vector<Index> ancestors(graph.size(), -1);
  for (Index column = 0; column < interior; ++column) {
    for (const Index neighbour : graph[order[column]]) {
      for (Index node = places[neighbour]; node >= 0 && node < column;) {
        if (ancestors[node] < 0) parents[node] = column;
        node = std::exchange(ancestors[node], column);
      }
    }
  }
  for (Index column = 0; interior < graph.size() && column + 1 < graph.size(); ++column) {
    if (parents[column] < 0) parents[column] = std::max(interior, column + 1);
  }
  return parents;
}

/// Row i of the factor is a subtree, which adds 1 to the count of each of its nodes. That is a sum over
/// descendants of +1 at its leaves, -1 where their paths meet, and -1 above its root (Gilbert, Ng and Peyton,
/// ibid. 15, 1994).
std::vector<Index> count_columns(const Graph& graph, const EliminationTree& tree) {
  const std::vector<Index> places = inverse_of(tree.order);
  std::vector<Index> firsts = identity(graph.size());
  std::vector<Index> counts(graph.size());
  for (Index column = 0; column < graph.size(); ++column) {
    counts[column] += firsts[column] == column ? 1 : 0;
    if (const Index parent = tree.parents[column]; parent >= 0) {
      firsts[parent] = std::min(firsts[parent], firsts[column]);
      --counts[parent];
    }
  }
  std::vector<Index> sets = identity(graph.size());
  std::vector<Index> latest_leaf(graph.size(), -1);
  for (Index column = 0; column < graph.size(); ++column) {
    for (const Index neighbour : graph[tree.order[column]]) {
      const Index row = places[neighbour];
      if (row < column || latest_leaf[row] >= firsts[column]) continue;
      ++counts[column];
      Index meeting = std::exchange(latest_leaf[row], column);
      if (meeting < 0) continue;
      while (sets[meeting] != meeting) meeting = sets[meeting] = sets[sets[meeting]];
      --counts[meeting];
    }
    if (tree.parents[column] >= 0) sets[column] = tree.parents[column];
  }
  for (Index column = 0; column < graph.size(); ++column) {
    if (tree.parents[column] >= 0) counts[tree.parents[column]] += counts[column];
  }
  return counts;
}

}  // namespace

double EliminationTree::flops() const {
  double sum = 0;
  for (const double count : counts) sum += count * count;
  return sum;
}

std::vector<Index> postorder(std::span<const Index> parents) {
  const auto size = static_cast<Index>(parents.size());
  std::vector<Index> sizes(size, 1);
  for (Index node = 0; node < size; ++node) {
    if (parents[node] >= 0) sizes[parents[node]] += sizes[node];
  }
  // From the top down, each subtree takes the last free places in its parent's range.
  std::vector<Index> order(size);
  std::vector<Index> free_ends(size);
  Index roots_end = size;
  for (Index node = size - 1; node >= 0; --node) {
    Index& end = parents[node] >= 0 ? free_ends[parents[node]] : roots_end;
    free_ends[node] = end - 1;
    order[end - 1] = node;
    end -= sizes[node];
  }
  return order;
}

EliminationTree elimination_tree(const Graph& graph, std::span<const Index> order, Index interior) {
  const std::vector<Index> parents = find_parents(graph, order, interior);
  EliminationTree tree{.order = postorder(parents), .parents = parents};
  const std::vector<Index> places = inverse_of(tree.order);
  for (Index column = 0; column < graph.size(); ++column) {
    const Index old = std::exchange(tree.order[column], order[tree.order[column]]);
    tree.parents[column] = parents[old] < 0 ? -1 : places[parents[old]];
  }
  tree.counts = count_columns(graph, tree);
  return tree;
}

}  // namespace triga::sparse
