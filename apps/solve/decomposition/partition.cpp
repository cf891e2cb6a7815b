#include "apps/solve/decomposition/partition.hpp"

#include <metis.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "runtime/error.hpp"

namespace triga::solve::decomposition {
namespace {

std::span<const Index> neighbours(const SparseMatrix& graph, Index vertex) {
  return std::span(graph.columns)
      .subspan(graph.row_starts[vertex], graph.row_starts[vertex + 1] - graph.row_starts[vertex]);
}

std::vector<Index> partition_with_metis(const SparseMatrix& graph, int count) {
  // METIS adds the weights up in its own integers.
  const std::int64_t heaviest =
      std::min<std::int64_t>(100, std::numeric_limits<idx_t>::max() / graph.entries());
  if (heaviest == 0) throw Error("the matrix has 2^31 entries or more, which METIS cannot partition");
  const double largest =
      std::abs(std::ranges::max(graph.values, {}, [](double value) { return std::abs(value); }));
  std::vector<idx_t> starts{0};
  std::vector<idx_t> adjacent;
  std::vector<idx_t> weights;
  for (Index vertex = 0; vertex < graph.size; ++vertex) {
    for (auto entry = graph.row_starts[vertex]; entry < graph.row_starts[vertex + 1]; ++entry) {
      if (graph.columns[entry] == vertex) continue;
      adjacent.push_back(graph.columns[entry]);
      weights.push_back(1 + static_cast<idx_t>(std::abs(graph.values[entry]) / largest *
                                               static_cast<double>(heaviest - 1)));
    }
    starts.push_back(static_cast<idx_t>(adjacent.size()));
  }
  idx_t vertices = graph.size;
  idx_t constraints = 1;
  idx_t parts = count;
  idx_t cut = 0;
  std::vector<idx_t> part_of(graph.size);
  const int status =
      METIS_PartGraphKway(&vertices, &constraints, starts.data(), adjacent.data(), nullptr, nullptr,
                          weights.data(), &parts, nullptr, nullptr, nullptr, &cut, part_of.data());
  if (status == METIS_ERROR_MEMORY) throw std::bad_alloc();
  if (status != METIS_OK) throw Error("METIS could not partition the matrix");
  return {part_of.begin(), part_of.end()};
}

void skip_empty_subdomains(std::vector<Index>& subdomain_of, int count) {
  std::vector<Index> used_before(count + 1);
  for (const Index subdomain : subdomain_of) used_before[subdomain + 1] = 1;
  std::partial_sum(used_before.begin(), used_before.end(), used_before.begin());
  for (Index& subdomain : subdomain_of) subdomain = used_before[subdomain];
}

}  // namespace

SparseMatrix symmetrised(const SparseMatrix& matrix) {
  std::vector<Entry> entries;
  for (Index row = 0; row < matrix.size; ++row) {
    for (auto entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry) {
      entries.push_back({row, matrix.columns[entry], std::abs(matrix.values[entry])});
      entries.push_back({matrix.columns[entry], row, std::abs(matrix.values[entry])});
    }
  }
  return from_entries(matrix.size, entries);
}

std::vector<Index> partition(Ranks& ranks, const SparseMatrix& graph, int count) {
  // With fewer, METIS may run out of vertices and print a complaint.
  constexpr std::int64_t least_per_subdomain = 16;
  count = std::min(count, graph.size);
  std::vector<Index> subdomain_of;
  if (count == 1 || graph.size < least_per_subdomain * count || graph.entries() == graph.size) {
    for (std::int64_t vertex = 0; vertex < graph.size; ++vertex)
      subdomain_of.push_back(static_cast<Index>(vertex * count / graph.size));
    return subdomain_of;
  }
  ranks.together([&] {
    if (ranks.rank() == 0) subdomain_of = partition_with_metis(graph, count);
  });
  skip_empty_subdomains(subdomain_of, count);
  return ranks.all_gather<Index>(subdomain_of);
}

Patches patches_of(std::span<const Index> subdomain_of, int count) {
  Patches patches(count);
  for (Index unknown = 0; unknown < std::ssize(subdomain_of); ++unknown) {
    if (subdomain_of[unknown] >= 0) patches[subdomain_of[unknown]].push_back(unknown);
  }
  return patches;
}

Patches grow(const SparseMatrix& graph, Patches patches, int layers) {
  std::vector<int> last_patch(graph.size, -1);
  for (int index = 0; index < std::ssize(patches); ++index) {
    std::vector<Index>& patch = patches[index];
    for (const Index unknown : patch) last_patch[unknown] = index;
    std::size_t next = 0;
    for (int layer = 0; layer < layers && next < patch.size(); ++layer) {
      for (const std::size_t end = patch.size(); next < end; ++next) {
        for (const Index neighbour : neighbours(graph, patch[next])) {
          if (std::exchange(last_patch[neighbour], index) != index) patch.push_back(neighbour);
        }
      }
    }
    std::ranges::sort(patch);
  }
  return patches;
}

std::vector<int> colour(const SparseMatrix& graph, const Patches& patches) {
  const Patches reaches = grow(graph, patches, 1);
  std::vector<std::vector<bool>> painted;
  std::vector<int> colours;
  for (std::size_t index = 0; index < patches.size(); ++index) {
    auto fitting = std::ranges::find_if(painted, [&](const std::vector<bool>& is_painted) {
      return std::ranges::none_of(reaches[index], [&](Index unknown) { return is_painted[unknown]; });
    });
    if (fitting == painted.end()) fitting = painted.emplace(painted.end(), graph.size);
    for (const Index unknown : patches[index]) (*fitting)[unknown] = true;
    colours.push_back(static_cast<int>(fitting - painted.begin()));
  }
  return colours;
}

std::vector<bool> find_interface(const SparseMatrix& graph, std::span<const Index> subdomain_of) {
  // A dense row goes first, or it would put all of its neighbours there.
  const std::int64_t dense = 10 * graph.entries() / graph.size;
  std::vector<bool> interface(graph.size);
  const auto mark = [&](Index unknown, auto is_across) {
    interface[unknown] = std::ranges::any_of(neighbours(graph, unknown), [&](Index neighbour) {
      return !interface[neighbour] && is_across(subdomain_of[neighbour], subdomain_of[unknown]);
    });
  };
  for (Index unknown = 0; unknown < graph.size; ++unknown) {
    if (std::ssize(neighbours(graph, unknown)) > dense) mark(unknown, std::not_equal_to{});
  }
  for (Index unknown = 0; unknown < graph.size; ++unknown) {
    if (!interface[unknown]) mark(unknown, std::less{});
  }
  return interface;
}

}  // namespace triga::solve::decomposition
