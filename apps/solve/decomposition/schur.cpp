// With the interiors I eliminated, the interface G solves S x_G = b_G - A_GI A_II^-1 b_I, where
// S = A_GG - A_GI A_II^-1 A_IG. An iteration on the whole system that keeps the interiors solved is one on S.

#include <algorithm>
#include <iterator>
#include <utility>

#include "apps/solve/decomposition/preconditioner.hpp"
#include "runtime/engine/core_task.hpp"

namespace triga::solve::decomposition {
namespace {

/// Every rank holds S before it is factored, and it has a dense block for each subdomain.
constexpr double most_entries_to_factor = 3e6;

constexpr Codelet extract_task = core_task("subdomain_complement");

struct Substructures {
  Patches interiors;
  /// The interface, by the subdomain that each unknown belongs to.
  Patches interfaces;
  /// The interface unknowns that each interior touches.
  Patches borders;
  /// Each interior with its border.
  Patches closures;
};

Substructures split(const Domain& domain) {
  const std::vector<bool> on_interface = find_interface(domain.graph, domain.subdomain_of);
  Substructures parts{Patches(domain.subdomains), Patches(domain.subdomains), Patches(domain.subdomains)};
  for (Index unknown = 0; unknown < domain.matrix.size; ++unknown) {
    (on_interface[unknown] ? parts.interfaces : parts.interiors)[domain.subdomain_of[unknown]].push_back(
        unknown);
  }
  parts.closures = grow(domain.graph, parts.interiors, 1);
  for (int subdomain = 0; subdomain < domain.subdomains; ++subdomain) {
    std::ranges::set_difference(parts.closures[subdomain], parts.interiors[subdomain],
                                std::back_inserter(parts.borders[subdomain]));
  }
  return parts;
}

/// What eliminating one interior adds to S, at `positions` of the unknowns.
std::vector<Entry> contribution(const Factorisation& factor, std::span<const Index> closure,
                                std::span<const Index> border, std::span<const Index> positions) {
  std::vector<double> block = factor.schur_complement();
  std::vector<Index> local;
  for (const Index unknown : border)
    local.push_back(static_cast<Index>(std::ranges::lower_bound(closure, unknown) - closure.begin()));
  // Neighbours share the border's own entries, which must count once.
  const SparseMatrix shared = submatrix(factor.matrix(), local);
  for (Index row = 0; row < shared.size; ++row) {
    for (auto entry = shared.row_starts[row]; entry < shared.row_starts[row + 1]; ++entry) {
      block[shared.columns[entry] * border.size() + row] -= shared.values[entry];
    }
  }
  std::vector<Entry> entries;
  for (std::size_t index = 0; index < block.size(); ++index) {
    if (block[index] == 0) continue;
    entries.push_back(
        {positions[border[index % border.size()]], positions[border[index / border.size()]], block[index]});
  }
  return entries;
}

SparseMatrix assemble_complement(const Domain& domain, const Substructures& parts, const LocalSolver& solver,
                                 std::span<const Index> interface) {
  const SparseMatrix& matrix = domain.matrix;
  std::vector<Index> positions(matrix.size, -1);
  for (Index position = 0; position < std::ssize(interface); ++position)
    positions[interface[position]] = position;

  std::vector<std::vector<Entry>> contributions(domain.subdomains);
  submit_and_wait(domain.runtime, [&] {
    for (auto [subdomain, end] = solver.layout().own_subdomains(); subdomain < end; ++subdomain) {
      if (parts.borders[subdomain].empty()) continue;
      const auto size = static_cast<double>(parts.borders[subdomain].size());
      submit_on_core(domain.runtime, extract_task, size * size, [&, own = subdomain] {
        contributions[own] =
            contribution(solver.factor(own), parts.closures[own], parts.borders[own], positions);
      });
    }
  });
  std::vector<Entry> entries;
  for (auto& part : contributions) std::ranges::copy(std::exchange(part, {}), std::back_inserter(entries));
  entries = domain.runtime.ranks().all_gather<Entry>(entries);
  for (const Index row : interface) {
    for (auto entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry) {
      const Index column = positions[matrix.columns[entry]];
      if (column >= 0) entries.push_back({positions[row], column, matrix.values[entry]});
    }
  }
  SparseMatrix complement = from_entries(static_cast<Index>(interface.size()), std::exchange(entries, {}));
  return domain.is_symmetric ? mirrored(complement) : complement;
}

/// The exact inverse, but for rounding. All ranks factor S together.
Preconditioner factor_interface(const Domain& domain, const Substructures& parts) {
  const auto solver =
      std::make_shared<LocalSolver>(domain.runtime, domain.matrix, parts.closures, parts.borders);
  const auto interiors = correct_on_patches(domain, parts.closures, solver);
  Preconditioner result{
      .steps = {interiors},
      .summary = {.interface_is_factored = true, .factor_nonzeros = solver->factor_nonzeros()}};
  std::vector<Index> interface;
  for (const auto& patch : parts.interfaces) interface.insert(interface.end(), patch.begin(), patch.end());
  if (interface.empty()) return result;

  Factorisation factor =
      factor_nearby(assemble_complement(domain, parts, *solver, interface),
                    [&](const SparseMatrix& matrix) { return Factorisation(domain.runtime, matrix); });
  result.summary.factor_nonzeros += factor.summary().factor_nonzeros;
  for (Index& unknown : interface) unknown = domain.subdomain_of[unknown];
  result.steps.push_back(
      correct_globally(domain, picking(domain.matrix.size, parts.interfaces), interface, std::move(factor)));
  result.steps.push_back(interiors);
  return result;
}

/// S^-1 is the interface's block of A^-1, so a preconditioner for A need only be good near the interface.
Preconditioner iterate_on_interface(const Domain& domain, const Substructures& parts,
                                    std::span<const double> smooth, const Options& options) {
  Preconditioner result = schwarz(domain, parts.interfaces, smooth, options);
  const auto solver = std::make_shared<LocalSolver>(domain.runtime, domain.matrix, parts.interiors);
  result.summary.factor_nonzeros += solver->factor_nonzeros();
  result.opening = correct_on_patches(domain, parts.interiors, solver);
  result.steps.push_back(result.opening);
  return result;
}

}  // namespace

Preconditioner schur(const Domain& domain, std::span<const double> smooth, const Options& options) {
  const Substructures parts = split(domain);
  double entries = 0;
  for (const auto& border : parts.borders) entries += static_cast<double>(border.size() * border.size());
  const bool is_direct = options.interface == Interface::automatic ? entries <= most_entries_to_factor
                                                                   : options.interface == Interface::direct;
  Preconditioner result =
      is_direct ? factor_interface(domain, parts) : iterate_on_interface(domain, parts, smooth, options);
  for (const auto& patch : parts.interfaces)
    result.summary.interface_unknowns += static_cast<Index>(patch.size());
  return result;
}

}  // namespace triga::solve::decomposition
