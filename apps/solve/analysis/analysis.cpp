#include "apps/solve/analysis/analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "apps/solve/analysis/matching.hpp"
#include "apps/solve/analysis/ordering.hpp"
#include "apps/solve/analysis/separators.hpp"
#include "runtime/log.hpp"
#include "runtime/stopwatch.hpp"

namespace triga::solve {
namespace {

/// The block that is to be eliminated, and its unknowns' numbers in the whole.
class Interior {
 public:
  Interior(const SparseMatrix& whole, std::span<const Index> left_out)
      : unknowns(identity(whole.size)), whole_(whole) {
    if (left_out.empty()) return;
    for (const Index unknown : left_out) unknowns[unknown] = -1;
    std::erase(unknowns, -1);
    block_ = submatrix(whole, unknowns);
  }

  [[nodiscard]] const SparseMatrix& matrix() const { return block_ ? *block_ : whole_; }

  [[noreturn]] void refuse(const char* axis, Index index, const char* cause) const {
    throw SingularMatrix(fmt::format("the {} is singular: {} {} {}", block_ ? "interior block" : "matrix",
                                     axis, unknowns[index] + 1, cause));
  }

  std::vector<Index> unknowns;

 private:
  const SparseMatrix& whole_;
  std::optional<SparseMatrix> block_;
};

void refuse_empty_lines(const Interior& interior) {
  const SparseMatrix& matrix = interior.matrix();
  std::vector<char> is_used(matrix.size);
  for (Index row = 0; row < matrix.size; ++row) {
    bool is_empty = true;
    for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
      if (matrix.values[at] == 0) continue;
      is_used[matrix.columns[at]] = 1;
      is_empty = false;
    }
    if (is_empty) interior.refuse("row", row, "is all zeros");
  }
  if (const auto unused = std::ranges::find(is_used, 0); unused != is_used.end())
    interior.refuse("column", static_cast<Index>(unused - is_used.begin()), "is all zeros");
}

/// A row with a 1 x 1 or 2 x 2 principal minor that no positive definite matrix has, or -1.
Index row_against_cholesky(const SparseMatrix& matrix) {
  std::vector<double> roots = diagonal_of(matrix);
  for (Index row = 0; row < matrix.size; ++row) {
    if (roots[row] <= 0) return row;
    roots[row] = std::sqrt(roots[row]);
    for (std::int64_t at = matrix.row_starts[row]; matrix.columns[at] < row; ++at) {
      if (std::abs(matrix.values[at]) > 1.001 * roots[row] * roots[matrix.columns[at]]) return row;
    }
  }
  return -1;
}

/// Names an entry that differs from its mirror image, if only in the last digit.
[[noreturn]] void refuse_as_unsymmetric(const SparseMatrix& matrix, Method wanted) {
  const auto value_at = [&](Index i, Index j) {
    const auto end = matrix.columns.begin() + matrix.row_starts[i + 1];
    const auto found = std::lower_bound(matrix.columns.begin() + matrix.row_starts[i], end, j);
    return found != end && *found == j ? matrix.values[found - matrix.columns.begin()] : 0.0;
  };
  std::string cause;
  for (Index row = 0; row < matrix.size && cause.empty(); ++row) {
    for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1] && cause.empty(); ++at) {
      const Index other = matrix.columns[at];
      if (const double mirror = value_at(other, row); mirror != matrix.values[at])
        cause = fmt::format("({0}, {1}) is {2} and ({1}, {0}) is {3}", row + 1, other + 1, matrix.values[at],
                            mirror);
    }
  }
  throw InputError(fmt::format("{} needs a symmetric matrix, but entry {}; use lu", name_of(wanted), cause));
}

Method choose_method(const SparseMatrix& whole, const Interior& interior, Method wanted) {
  if (wanted == Method::lu) return wanted;
  if (!is_symmetric(whole)) {
    if (wanted == Method::automatic) return Method::lu;
    refuse_as_unsymmetric(whole, wanted);
  }
  if (wanted == Method::ldlt) return wanted;
  const Index row = row_against_cholesky(interior.matrix());
  if (row >= 0 && wanted == Method::cholesky) {
    throw NotPositiveDefinite(fmt::format("the matrix is not positive definite, as row {} shows; use ldlt",
                                          interior.unknowns[row] + 1));
  }
  return row < 0 ? Method::cholesky : Method::ldlt;
}

/// Scaled entries are at most about 1, so a diagonal entry of this size is a likely pivot.
constexpr double strong = 0.05;

bool has_strong_diagonal(const SparseMatrix& matrix, const Scaling& scaling) {
  const std::vector<double> diagonal = diagonal_of(matrix);
  for (Index row = 0; row < matrix.size; ++row) {
    if (std::abs(scaling.rows[row] * diagonal[row] * scaling.columns[row]) < strong) return false;
  }
  return true;
}

/// Where the pivots are likely to be. An empty list changes nothing.
struct Pivots {
  Scaling scaling;
  std::vector<Index> column_of_row;
  std::vector<Index> partners;
};

Pivots find_pivots(const Interior& interior, Method method) {
  const SparseMatrix& matrix = interior.matrix();
  if (method == Method::cholesky) return {scale_by_diagonal(matrix)};
  const bool symmetric = method == Method::ldlt;
  if (std::ranges::count(diagonal_of(matrix), 0) == 0) {
    Scaling scaling = equilibrate(matrix, no_scaling(matrix.size), symmetric);
    if (has_strong_diagonal(matrix, scaling)) return {std::move(scaling)};
  }
  Matching matching = match(matrix, symmetric);
  if (matching.unmatched_row >= 0)
    interior.refuse("row", matching.unmatched_row, "is among rows whose entries lie in too few columns");
  if (has_strong_diagonal(matrix, matching.scaling)) return {std::move(matching.scaling)};
  if (!symmetric) return {std::move(matching.scaling), std::move(matching.columns)};
  std::vector<Index> partners = pair_up(matrix, matching, strong / 4);
  return {.scaling = std::move(matching.scaling), .partners = std::move(partners)};
}

/// The same in the numbers of the whole matrix. Schur unknowns are scaled so as not to outweigh any pivot.
Pivots in_whole(const SparseMatrix& whole, const Interior& interior, const Pivots& inner) {
  const auto& unknowns = interior.unknowns;
  Pivots all{{std::vector(whole.size, 0.0), std::vector(whole.size, 0.0)},
             identity(whole.size),
             std::vector<Index>(inner.partners.empty() ? 0 : whole.size, -1)};
  for (Index index = 0; index < std::ssize(unknowns); ++index) {
    const Index unknown = unknowns[index];
    all.scaling.rows[unknown] = inner.scaling.rows[index];
    all.scaling.columns[unknown] = inner.scaling.columns[index];
    if (!inner.column_of_row.empty()) all.column_of_row[unknown] = unknowns[inner.column_of_row[index]];
    if (!inner.partners.empty() && inner.partners[index] >= 0)
      all.partners[unknown] = unknowns[inner.partners[index]];
  }
  if (std::ssize(unknowns) == whole.size) return all;
  std::vector<double> in_row(whole.size);
  std::vector<double> in_column(whole.size);
  for (Index row = 0; row < whole.size; ++row) {
    for (std::int64_t at = whole.row_starts[row]; at < whole.row_starts[row + 1]; ++at) {
      const Index column = whole.columns[at];
      in_row[row] = std::max(in_row[row], std::abs(whole.values[at]) * all.scaling.columns[column]);
      in_column[column] = std::max(in_column[column], std::abs(whole.values[at]) * all.scaling.rows[row]);
    }
  }
  const auto inverse = [](double largest) { return largest > 0 ? power_of_two(-std::log2(largest)) : 1; };
  for (Index unknown = 0; unknown < whole.size; ++unknown) {
    if (all.scaling.rows[unknown] != 0) continue;
    all.scaling.rows[unknown] = inverse(in_row[unknown]);
    all.scaling.columns[unknown] = inverse(in_column[unknown]);
  }
  return all;
}

/// The graph to order, and which of its vertices stay together or come last.
struct Orderer {
  const Graph& graph;
  std::span<const Index> partners, interior, schur_unknowns;

  [[nodiscard]] EliminationTree tree(const Crew& crew, Ordering ordering) const {
    const auto order_of = [&](const Graph& used, std::span<const Index> vertices) {
      if (ordering != Ordering::amd)
        return order_by_dissection(crew, used, vertices, ordering != Ordering::metis);
      SubgraphCutter cutter(used);
      return order_by_degree(used, cutter, vertices);
    };
    std::vector<Index> mates(partners.begin(), partners.end());
    if (mates.empty() && ordering != Ordering::amd) {
      mates = find_twins(graph, interior);
      if (std::ranges::count(mates, -1) > 0.6 * graph.size()) mates.clear();
    }
    std::vector<Index> order = mates.empty() ? order_of(graph, interior) : order_in_groups(mates, order_of);
    order.insert(order.end(), schur_unknowns.begin(), schur_unknowns.end());
    return elimination_tree(graph, order, static_cast<Index>(interior.size()));
  }

  /// Treats each vertex and its earlier mate as one.
  template <class OrderOf>
  [[nodiscard]] std::vector<Index> order_in_groups(std::span<const Index> mates, OrderOf order_of) const {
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
};

/// Dissection pays once the factorisation takes this many flops for each edge of the graph.
constexpr double flops_per_edge_for_dissection = 4000;

/// Whether the graph is like a mesh with large separators, so that trying minimum degree would be wasted
/// time.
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

std::pair<Ordering, EliminationTree> choose_order(const Crew& crew, const Graph& graph,
                                                  const Orderer& orderer, Ordering wanted, Method method) {
  if (wanted != Ordering::automatic) return {wanted, orderer.tree(crew, wanted)};
  EliminationTree by_degree = orderer.tree(crew, Ordering::amd);
  const double flops = by_degree.flops() * (method == Method::lu ? 2 : 1);
  if (flops > 4 * flops_per_edge_for_dissection * graph.items.size() + 1e8) {
    EliminationTree dissected = orderer.tree(crew, Ordering::dissection);
    if (dissected.flops() < by_degree.flops()) return {Ordering::dissection, std::move(dissected)};
  }
  return {Ordering::amd, std::move(by_degree)};
}

}  // namespace

std::uint64_t hash_of_pattern(const SparseMatrix& matrix) {
  std::uint64_t hash = 0;
  const auto mix = [&](std::uint64_t number) { hash = (hash + number + 1) * 0x9E3779B97F4A7C15ULL; };
  std::ranges::for_each(matrix.row_starts, mix);
  std::ranges::for_each(matrix.columns, mix);
  return hash;
}

void validate(const SparseMatrix& matrix, const Options& options) {
  validate(matrix);
  if (!(options.pivot_threshold > 0 && options.pivot_threshold <= 1))
    throw InputError(
        fmt::format("the pivot threshold must be above 0 and at most 1, not {}", options.pivot_threshold));
  if (!(options.tolerance > 0))
    throw InputError(fmt::format("the tolerance must be above 0, not {}", options.tolerance));
  if (options.refinement_steps < 0) throw InputError("the number of refinement steps cannot be negative");
  std::vector<bool> is_chosen(matrix.size);
  for (const Index unknown : options.schur_unknowns) {
    if (unknown < 0 || unknown >= matrix.size)
      throw InputError(fmt::format("a matrix of size {} has no unknown {}", matrix.size, unknown + 1LL));
    if (is_chosen[unknown]) throw InputError(fmt::format("unknown {} is chosen twice", unknown + 1));
    is_chosen[unknown] = true;
  }
}

Analysis make_analysis(const Crew& crew, const SparseMatrix& matrix, const Options& options) {
  const Stopwatch watch;
  const Interior interior(matrix, options.schur_unknowns);
  refuse_empty_lines(interior);
  Analysis analysis{.method = choose_method(matrix, interior, options.method),
                    .interior = interior.matrix().size,
                    .pattern = hash_of_pattern(matrix)};
  Pivots pivots = in_whole(matrix, interior, find_pivots(interior, analysis.method));
  analysis.scaling = std::move(pivots.scaling);
  const double matched = watch.seconds();

  if (analysis.method == Method::lu && options.schur_unknowns.empty())
    analysis.singletons = find_singletons(matrix, pivots.column_of_row);
  const std::vector<Index> column_places = inverse_of(pivots.column_of_row);
  const Graph graph = analysis.singletons.empty()
                          ? graph_of(matrix, column_places)
                          : graph_of(factored_part(matrix, analysis.singletons), column_places);
  const Orderer orderer{graph, pivots.partners, interior.unknowns, options.schur_unknowns};
  // Without its singletons a network's degrees can be as even as a mesh's, but a mesh keeps its diagonal.
  const bool is_network = !analysis.singletons.empty() && !std::ranges::is_sorted(pivots.column_of_row);
  const bool skips_amd = options.ordering == Ordering::automatic && !is_network && is_large_mesh(graph);
  const auto [ordering, columns] = choose_order(
      crew, graph, orderer, skips_amd ? Ordering::dissection : options.ordering, analysis.method);
  analysis.ordering = ordering;
  const double ordered = watch.seconds();

  analysis.tree = assembly_tree(graph, columns, analysis.interior, pivots.partners, analysis.rows);
  analysis.columns = analysis.rows;
  for (Index& column : analysis.columns) column = pivots.column_of_row[column];
  for (Index unknown = 0; !pivots.partners.empty() && unknown < matrix.size; ++unknown) {
    analysis.pairs_with_next.push_back(unknown + 1 < matrix.size &&
                                       pivots.partners[analysis.rows[unknown]] == analysis.rows[unknown + 1]);
  }
  analysis.seconds = watch.seconds();
  log::debug("analysis: {:.4f} s to match and scale, {:.4f} s to order by {}, {:.4f} s for {} fronts",
             matched, ordered - matched, name_of(ordering), analysis.seconds - ordered,
             analysis.tree.fronts());
  return analysis;
}

}  // namespace triga::solve
