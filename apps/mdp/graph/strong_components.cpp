#include "apps/mdp/graph/strong_components.hpp"

#include <algorithm>
#include <compare>
#include <limits>
#include <numeric>

namespace triga::mdp {
namespace {

/// The edges of the nodes in `nodes`; those that lead to other nodes are ignored.
struct Adjacency {
  IndexRange nodes;
  std::vector<std::size_t> first_edge{0};
  std::vector<std::int32_t> targets;

  [[nodiscard]] std::span<const std::int32_t> of(std::int64_t node) const {
    return {targets.data() + first_edge[node - nodes.begin],
            targets.data() + first_edge[node - nodes.begin + 1]};
  }
};

struct Edge {
  std::int32_t from;
  std::int32_t to;

  friend auto operator<=>(const Edge&, const Edge&) = default;
};

struct Components {
  /// The least node of each node's component.
  std::vector<std::int32_t> least;
  /// The nodes, with every component after all those that it leads to.
  std::vector<std::int32_t> order;
};

/// Tarjan's algorithm (1972), with a stack of its own because paths may be millions long.
class Tarjan {
 public:
  explicit Tarjan(const Adjacency& graph)
      : graph_(graph), low_(static_cast<std::size_t>(graph.nodes.size()), unseen) {
    result_.least.resize(low_.size());
  }

  Components run() && {
    for (auto root = static_cast<std::int32_t>(graph_.nodes.begin); root < graph_.nodes.end; ++root) {
      if (low(root) == unseen) search_from(root);
    }
    return std::move(result_);
  }

 private:
  static constexpr std::int32_t unseen = -1;
  static constexpr std::int32_t finished = std::numeric_limits<std::int32_t>::max();

  struct Visit {
    std::int32_t node;
    /// Its position among the open nodes, which serves as its number.
    std::int32_t position;
    std::span<const std::int32_t> targets;
  };

  std::int32_t& low(std::int32_t node) { return low_[node - graph_.nodes.begin]; }

  void enter(std::int32_t node) {
    low(node) = static_cast<std::int32_t>(open_.size());
    path_.push_back({node, low(node), graph_.of(node)});
    open_.push_back(node);
  }

  void search_from(std::int32_t root) {
    for (enter(root); !path_.empty();) {
      Visit& visit = path_.back();
      if (visit.targets.empty()) {
        if (low(visit.node) == visit.position) close(visit.position);
        path_.pop_back();
      } else if (const std::int32_t target = visit.targets.front();
                 graph_.nodes.contains(target) && low(target) == unseen) {
        enter(target);
      } else {
        if (graph_.nodes.contains(target)) low(visit.node) = std::min(low(visit.node), low(target));
        visit.targets = visit.targets.subspan(1);
      }
    }
  }

  void close(std::int32_t position) {
    const auto members = std::span(open_).subspan(static_cast<std::size_t>(position));
    const std::int32_t least = std::ranges::min(members);
    for (const std::int32_t member : members) {
      low(member) = finished;
      result_.least[member - graph_.nodes.begin] = least;
      result_.order.push_back(member);
    }
    open_.resize(static_cast<std::size_t>(position));
  }

  const Adjacency& graph_;
  std::vector<std::int32_t> low_;
  std::vector<std::int32_t> open_;
  std::vector<Visit> path_;
  Components result_;
};

Adjacency edges_of_share(const Model& model, const ChoiceSet& usable) {
  Adjacency graph{.nodes = model.tiling.share()};
  std::vector<std::int32_t> last_source(static_cast<std::size_t>(model.states()), -1);
  std::size_t number = 0;
  visit_choices(model, [&](std::int32_t state, std::int32_t index, const Choice& choice) {
    if (index == 0) graph.first_edge.push_back(graph.targets.size());
    if (!usable[number++]) return;
    for (const std::int32_t successor : choice.successors) {
      if (std::exchange(last_source[successor], state) != state) graph.targets.push_back(successor);
    }
    graph.first_edge.back() = graph.targets.size();
  });
  return graph;
}

/// The edges between contracted components that can be part of a cycle through another rank.
std::vector<Edge> border_edges(const Adjacency& graph, const std::vector<std::int32_t>& order,
                               const std::vector<std::int32_t>& component) {
  std::vector<bool> leads_out(component.size());
  std::vector<Edge> edges;
  for (const std::int32_t state : order) {
    for (const std::int32_t target : graph.of(state)) {
      const Edge edge{component[state], component[target]};
      if (edge.from == edge.to || (graph.nodes.contains(target) && !leads_out[edge.to])) continue;
      leads_out[edge.from] = true;
      if (edges.empty() || edges.back() != edge) edges.push_back(edge);
    }
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

}  // namespace

std::vector<std::int32_t> strong_components(const Model& model, const ChoiceSet& usable, Ranks& ranks) {
  const Adjacency own = edges_of_share(model, usable);
  const Components local = Tarjan(own).run();
  auto component = ranks.all_gather<std::int32_t>(local.least);
  if (ranks.count() == 1) return component;

  // Shares ascend with the rank, so the gathered edges are sorted by source.
  Adjacency contracted{{0, model.states()}, std::vector<std::size_t>(component.size() + 1)};
  for (const Edge& edge : ranks.all_gather<Edge>(border_edges(own, local.order, component))) {
    ++contracted.first_edge[edge.from + 1];
    contracted.targets.push_back(edge.to);
  }
  std::partial_sum(contracted.first_edge.begin(), contracted.first_edge.end(), contracted.first_edge.begin());
  const Components global = Tarjan(contracted).run();
  for (std::int32_t& least : component) least = global.least[least];
  return component;
}

}  // namespace triga::mdp
