#include "apps/sparse/analysis/assembly_tree.hpp"

#include <algorithm>
#include <utility>

namespace triga::sparse {
namespace {

struct Supernode {
  double pivots = 0;
  double border = 0;
  double zeros = 0;

  /// Those that joining `parent` would add to this one's columns.
  [[nodiscard]] double zeros_to_join(const Supernode& parent) const {
    return pivots * (parent.pivots + parent.border - border);
  }
};

/// Compares times, in flops of a large product.
bool is_worth_joining(const Supernode& child, const Supernode& parent) {
  constexpr double per_stored_entry = 100;
  constexpr double per_assembled_entry = 60;
  constexpr double per_front = 4000;
  constexpr double most_zeros = 0.4;
  const double zeros = child.zeros_to_join(parent);
  const double pivots = child.pivots + parent.pivots;
  const double size = pivots + parent.border;
  const double entries = pivots * (size - (pivots - 1) / 2);
  // The parent's pivots and the child's also span a square, of which a symmetric front wastes the upper half.
  const double cost =
      zeros * (per_stored_entry + size + child.border) + child.pivots * parent.pivots * per_stored_entry / 8;
  const double gain = per_front + per_assembled_entry * child.border * child.border / 2;
  return cost <= gain && child.zeros + parent.zeros + zeros <= most_zeros * entries;
}

/// Returns each column's front, numbered so that a parent is above its children, and sets their `parents`.
std::vector<Index> amalgamate(const EliminationTree& columns, Index interior, std::span<const Index> partners,
                              std::vector<Index>& parents) {
  std::vector<Index> node_of(interior);
  std::vector<Supernode> nodes;
  std::vector<Index> last_columns;
  for (Index column = 0; column < interior; ++column) {
    const bool extends =
        column > 0 && columns.parents[column - 1] == column &&
        (columns.counts[column - 1] == columns.counts[column] + 1 ||
         (!partners.empty() && partners[columns.order[column]] == columns.order[column - 1]));
    if (!extends) {
      nodes.emplace_back();
      last_columns.emplace_back();
    }
    ++nodes.back().pivots;
    nodes.back().border = columns.counts[column] - 1;
    last_columns.back() = column;
    node_of[column] = static_cast<Index>(nodes.size()) - 1;
  }
  const auto count = static_cast<Index>(nodes.size());
  std::vector<Index> above(count);
  for (Index node = 0; node < count; ++node) {
    const Index parent = columns.parents[last_columns[node]];
    above[node] = parent < 0 || parent >= interior ? -1 : node_of[parent];
  }

  Lists<Index> children = members_of_groups(above, count);
  std::vector<bool> is_joined(count);
  for (Index node = 0; node < count; ++node) {
    // The widest child adds the fewest zeros.
    std::sort(
        children.items.begin() + children.starts[node], children.items.begin() + children.starts[node + 1],
        [&](Index a, Index b) { return std::pair(nodes[a].border, a) > std::pair(nodes[b].border, b); });
    for (const Index child : children[node]) {
      if (!is_worth_joining(nodes[child], nodes[node])) continue;
      is_joined[child] = true;
      nodes[node].zeros += nodes[child].zeros + nodes[child].zeros_to_join(nodes[node]);
      nodes[node].pivots += nodes[child].pivots;
    }
  }

  parents.resize(std::count(is_joined.begin(), is_joined.end(), false));
  std::vector<Index> front_of(count);
  auto front = static_cast<Index>(parents.size());
  for (Index node = count - 1; node >= 0; --node) {
    front_of[node] = is_joined[node] ? front_of[above[node]] : --front;
    if (!is_joined[node]) parents[front] = above[node] < 0 ? -1 : front_of[above[node]];
  }
  for (Index& node : node_of) node = front_of[node];
  return node_of;
}

/// A front's border is what its pivots' neighbours and its children's borders have beyond its pivots.
void find_borders(const Graph& graph, std::span<const Index> order, Index fronts, AssemblyTree& tree) {
  const std::vector<Index> places = inverse_of(order);
  std::vector<Index> seen_from(graph.size(), -1);
  std::vector<Index> border;
  for (Index front = 0; front < fronts; ++front) {
    const Index end = tree.first_pivots[front + 1];
    const auto add = [&](Index unknown) {
      if (unknown >= end && std::exchange(seen_from[unknown], front) != front) border.push_back(unknown);
    };
    // The widest child's share is sorted already, and is often nearly all.
    const auto children = tree.children[front];
    const auto widest =
        std::ranges::max_element(children, {}, [&](Index child) { return tree.border_size(child); });
    border.clear();
    if (widest != children.end()) std::ranges::for_each(tree.borders[*widest], add);
    const auto sorted = std::ssize(border);
    for (const Index child : children) {
      if (child != *widest) std::ranges::for_each(tree.borders[child], add);
    }
    for (Index pivot = tree.first_pivots[front]; pivot < end; ++pivot) {
      for (const Index neighbour : graph[order[pivot]]) add(places[neighbour]);
    }
    const auto middle = border.begin() + sorted;
    std::sort(middle, border.end());
    std::merge(border.begin(), middle, middle, border.end(), std::back_inserter(tree.borders.items));
    tree.borders.close();
  }
}

}  // namespace

AssemblyTree assembly_tree(const Graph& graph, const EliminationTree& columns, Index interior,
                           std::span<const Index> partners, std::vector<Index>& order) {
  AssemblyTree tree;
  // Joining children into parents keeps each subtree a range.
  const std::vector<Index> front_of = amalgamate(columns, interior, partners, tree.parents);
  const Index fronts = tree.fronts();
  Lists<Index> pivots = members_of_groups(front_of, fronts);
  tree.first_pivots = std::move(pivots.starts);
  order = columns.order;
  for (Index unknown = 0; unknown < interior; ++unknown)
    order[unknown] = columns.order[pivots.items[unknown]];

  const bool has_schur_front = interior < graph.size();
  if (has_schur_front) {
    std::ranges::replace(tree.parents, -1, fronts);
    tree.parents.push_back(-1);
    tree.first_pivots.push_back(interior);
  }
  tree.children = members_of_groups(tree.parents, tree.fronts());
  find_borders(graph, order, fronts, tree);
  for (Index unknown = interior; unknown < graph.size(); ++unknown) tree.borders.items.push_back(unknown);
  if (has_schur_front) tree.borders.close();
  return tree;
}

}  // namespace triga::sparse
