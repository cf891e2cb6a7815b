#include "apps/sparse/analysis/ordering_choice.hpp"

#include <algorithm>
#include <cmath>

#include "apps/sparse/analysis/ordering.hpp"
#include "apps/sparse/analysis/separators.hpp"

namespace triga::sparse {
namespace {

/// Dissection pays once the factorisation takes this many flops for each edge of the graph.
constexpr double flops_per_edge_for_dissection = 4000;

/// Treats each vertex and its earlier mate as one.
template <class OrderOf>
std::vector<Index> order_in_groups(const Graph& graph, std::span<const Index> interior,
                                   std::span<const Index> mates, OrderOf order_of) {
  std::vector<Index> group_of(graph.size());
  Index count = 0;
  for (Index vertex = 0; vertex < graph.size(); ++vertex)
    group_of[vertex] = mates[vertex] >= 0 && mates[vertex] < vertex ? group_of[mates[vertex]] : count++;
  const Lists<Index> members = members_of_groups(group_of, count);
  std::vector<Index> groups;
  for (const Index vertex : interior) {
    if (members[group_of[vertex]][0] == vertex) groups.push_back(group_of[vertex]);
  }
  std::vector<Index> order;
  for (const Index group : order_of(quotient(graph, group_of, members), groups))
    order.insert(order.end(), members[group].begin(), members[group].end());
  return order;
}

EliminationTree tree_by(const Executor& executor, const Orderer& orderer, Ordering ordering) {
  const auto& [graph, partners, interior, schur_unknowns] = orderer;
  const auto order_of = [&](const Graph& used, std::span<const Index> vertices) {
    if (ordering != Ordering::amd)
      return order_by_dissection(executor, used, vertices, ordering != Ordering::metis);
    SubgraphCutter cutter(used);
    return order_by_degree(used, cutter, vertices);
  };
  std::vector<Index> mates(partners.begin(), partners.end());
  if (mates.empty() && ordering != Ordering::amd) {
    mates = find_twins(graph, interior);
    if (std::ranges::count(mates, -1) > 0.6 * graph.size()) mates.clear();
  }
  std::vector<Index> order =
      mates.empty() ? order_of(graph, interior) : order_in_groups(graph, interior, mates, order_of);
  order.insert(order.end(), schur_unknowns.begin(), schur_unknowns.end());
  return elimination_tree(graph, order, static_cast<Index>(interior.size()));
}

}  // namespace

bool is_large_mesh(const Graph& graph) {
  constexpr Index few_vertices = 5000;
  if (graph.size() < few_vertices || graph.items.empty()) return false;
  const auto edges = static_cast<double>(graph.items.size());
  for (Index vertex = 0; vertex < graph.size(); ++vertex) {
    if (graph[vertex].size() > 4 * edges / graph.size()) return false;
  }
  const double width = widest_level(graph);
  return width < graph.size() / 8.0 && 10 * std::pow(width, 3) > flops_per_edge_for_dissection * edges;
}

std::pair<Ordering, EliminationTree> choose_order(const Executor& executor, const Orderer& orderer,
                                                  Ordering wanted, Method method) {
  if (wanted != Ordering::automatic) return {wanted, tree_by(executor, orderer, wanted)};
  EliminationTree by_degree = tree_by(executor, orderer, Ordering::amd);
  const double flops = by_degree.flops() * (method == Method::lu ? 2 : 1);
  if (flops > 4 * flops_per_edge_for_dissection * orderer.graph.items.size() + 1e8) {
    EliminationTree dissected = tree_by(executor, orderer, Ordering::dissection);
    if (dissected.flops() < by_degree.flops()) return {Ordering::dissection, std::move(dissected)};
  }
  return {Ordering::amd, std::move(by_degree)};
}

}  // namespace triga::sparse
