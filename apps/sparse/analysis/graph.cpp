#include "apps/sparse/analysis/graph.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "runtime/error.hpp"

namespace triga::sparse {
namespace {

/// A counting sort. `for_each(put)` calls `put(list, item)` for every item.
template <class ForEach>
Lists<Index> sort_into_lists(Index count, ForEach for_each) {
  Lists<Index> lists{.starts = std::vector<Index>(std::size_t{2} + count)};
  for_each([&](Index list, Index /*item*/) { ++lists.starts[list + 2]; });
  std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
  lists.items.resize(lists.starts.back());
  for_each([&](Index list, Index item) { lists.items[lists.starts[list + 1]++] = item; });
  lists.starts.pop_back();
  return lists;
}

}  // namespace

Lists<Index> members_of_groups(std::span<const Index> group_of, Index count) {
  return sort_into_lists(count, [&](auto put) {
    for (Index index = 0; index < std::ssize(group_of); ++index) {
      if (group_of[index] >= 0) put(group_of[index], index);
    }
  });
}

Graph graph_of(const SparseMatrix& matrix, std::span<const Index> column_places) {
  // AMD wants a fifth more room than the graph takes, and counts it in 32 bits.
  if (2.4 * matrix.entries() + 8.0 * matrix.size > std::numeric_limits<Index>::max())
    throw Error("the matrix has too many entries to be ordered with 32-bit indices");
  // A's own pattern is read where it lies, so only its transpose is built.
  const auto mirrored = sort_into_lists(matrix.size, [&](auto put) {
    for (Index row = 0; row < matrix.size; ++row) {
      for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at)
        put(column_places[matrix.columns[at]], row);
    }
  });
  Graph graph;
  graph.starts.reserve(matrix.size + 1);
  graph.items.reserve(2 * mirrored.items.size());
  std::vector<Index> seen_from(matrix.size, -1);
  for (Index vertex = 0; vertex < matrix.size; ++vertex) {
    seen_from[vertex] = vertex;
    const auto join = [&](Index other) {
      if (std::exchange(seen_from[other], vertex) != vertex) graph.items.push_back(other);
    };
    for (const Index other : mirrored[vertex]) join(other);
    const auto first = graph.items.begin() + graph.starts.back();
    const auto known = graph.items.size();
    for (std::int64_t at = matrix.row_starts[vertex]; at < matrix.row_starts[vertex + 1]; ++at)
      join(column_places[matrix.columns[at]]);
    // AMD makes a sorted copy of lists that are not sorted.
    if (graph.items.size() > known) std::sort(first, graph.items.end());
    graph.close();
  }
  return graph;
}

Graph quotient(const Graph& graph, std::span<const Index> group_of, const Lists<Index>& members) {
  Graph merged;
  std::vector<Index> seen_from(members.size(), -1);
  for (Index group = 0; group < members.size(); ++group) {
    seen_from[group] = group;
    for (const Index member : members[group]) {
      for (const Index neighbour : graph[member]) {
        const Index other = group_of[neighbour];
        if (std::exchange(seen_from[other], group) != group) merged.items.push_back(other);
      }
    }
    merged.close();
  }
  return merged;
}

std::vector<Index> find_twins(const Graph& graph, std::span<const Index> vertices) {
  const auto hash_of = [](std::uint64_t vertex) {
    return (vertex + 1) * (vertex ^ 0x9E3779B97F4A7C15ULL) * (vertex + 3);
  };
  std::vector<std::uint64_t> hashes(graph.size());
  std::vector<Index> twins(graph.size(), -1);
  for (const Index vertex : vertices) {
    hashes[vertex] = hash_of(vertex);
    for (const Index neighbour : graph[vertex]) hashes[vertex] += hash_of(neighbour);
    for (const Index neighbour : graph[vertex]) {
      if (neighbour < vertex && hashes[neighbour] == hashes[vertex] && hashes[vertex] != 0)
        twins[vertex] = neighbour;
    }
  }
  return twins;
}

Graph SubgraphCutter::induced(std::span<const Index> vertices) {
  Graph part;
  std::size_t room = 1;
  for (Index index = 0; index < std::ssize(vertices); ++index) {
    places_[vertices[index]] = index;
    room += graph_[vertices[index]].size();
  }
  part.items.resize(room);
  part.starts.reserve(vertices.size() + 1);
  Index count = 0;
  for (const Index vertex : vertices) {
    for (const Index neighbour : graph_[vertex]) {
      part.items[count] = places_[neighbour];
      count += places_[neighbour] >= 0 ? 1 : 0;
    }
    part.starts.push_back(count);
  }
  part.items.resize(count);
  for (const Index vertex : vertices) places_[vertex] = -1;
  return part;
}

Graph SubgraphCutter::with_halo(std::span<const Index> vertices) {
  const auto inner = static_cast<Index>(vertices.size());
  std::vector<Index> all(vertices.begin(), vertices.end());
  for (Index index = 0; index < inner; ++index) places_[vertices[index]] = index;
  for (const Index vertex : vertices) {
    for (const Index neighbour : graph_[vertex]) {
      if (places_[neighbour] >= 0) continue;
      places_[neighbour] = static_cast<Index>(all.size());
      all.push_back(neighbour);
    }
  }
  // Vertices come in rising order within each list.
  Graph part = sort_into_lists(static_cast<Index>(all.size()), [&](auto put) {
    for (Index index = 0; index < inner; ++index) {
      for (const Index neighbour : graph_[vertices[index]]) put(places_[neighbour], index);
    }
    for (Index index = inner; index < std::ssize(all); ++index) {
      for (const Index neighbour : graph_[all[index]]) {
        if (places_[neighbour] >= 0 && places_[neighbour] < inner) put(places_[neighbour], index);
      }
    }
  });
  for (const Index vertex : all) places_[vertex] = -1;
  return part;
}

std::vector<Index> identity(Index size) {
  std::vector<Index> indices(size);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::vector<Index> inverse_of(std::span<const Index> permutation) {
  std::vector<Index> inverse(permutation.size());
  for (Index index = 0; index < std::ssize(permutation); ++index) inverse[permutation[index]] = index;
  return inverse;
}

}  // namespace triga::sparse
