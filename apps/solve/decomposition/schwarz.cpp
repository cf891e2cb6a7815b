// Smith, Bjorstad and Gropp, "Domain Decomposition" (1996), chapters 1 and 2.

#include <algorithm>

#include "apps/solve/decomposition/preconditioner.hpp"
#include "apps/sparse/analysis/graph.hpp"

namespace triga::solve::decomposition {
namespace {

/// A row for each subdomain: `smooth` there, fading over the overlap so that the rows add up to `smooth`.
SparseMatrix coarse_basis(const Domain& domain, std::span<const double> smooth, int overlap) {
  std::vector<Entry> entries;
  std::vector<double> totals(domain.matrix.size);
  Patches patches = patches_of(domain.subdomain_of, domain.subdomains);
  for (int layer = 0; layer <= overlap; ++layer) {
    for (Index subdomain = 0; subdomain < domain.subdomains; ++subdomain) {
      for (const Index unknown : patches[subdomain]) {
        entries.push_back({subdomain, unknown, smooth[unknown]});
        ++totals[unknown];
      }
    }
    if (layer < overlap) patches = grow(domain.graph, std::move(patches), 1);
  }
  for (Entry& entry : entries) entry.value /= totals[entry.column];
  return from_entries(domain.matrix.size, entries);
}

/// The coarse matrix is small, so every rank factors it.
std::shared_ptr<Correction> correct_coarsely(const Domain& domain, std::span<const double> smooth,
                                             int overlap, Summary& summary) {
  // A longer fade costs more to find than it gains.
  constexpr int longest_fade = 4;
  const SparseMatrix basis = coarse_basis(domain, smooth, std::min(overlap, longest_fade));
  const IndexRange rows{0, domain.subdomains};
  const std::vector<Index> subdomains = identity(domain.subdomains);
  const SparseMatrix coarse =
      submatrix(product(product(basis, domain.matrix, rows), transposed(basis), rows), subdomains);
  Factorisation factor = factor_nearby(domain.is_symmetric ? mirrored(coarse) : coarse,
                                       [](const SparseMatrix& matrix) { return Factorisation(matrix); });
  summary.coarse_unknowns = domain.subdomains;
  summary.factor_nonzeros += factor.summary().factor_nonzeros;
  return correct_globally(domain, basis, subdomains, std::move(factor));
}

}  // namespace

Preconditioner schwarz(const Domain& domain, const Patches& cores, std::span<const double> smooth,
                       const Options& options) {
  const Patches patches = grow(domain.graph, cores, options.overlap);
  const std::vector<int> colours =
      options.multiplicative ? colour(domain.graph, patches) : std::vector<int>(patches.size());
  const bool is_symmetric = options.krylov == Krylov::cg;
  // Added up, overlapping corrections overshoot. Unless CG needs the symmetry, each unknown takes only its
  // own subdomain's: restricted additive Schwarz (Cai and Sarkis, 1999).
  Weight weight;
  if (!options.multiplicative && !is_symmetric) {
    weight = [&](Index subdomain, Index unknown) {
      return domain.subdomain_of[unknown] == subdomain ? 1 : 0;
    };
  }

  Preconditioner result{.summary = {.colours = std::ranges::max(colours) + 1}};
  if (options.coarse_space.value_or(false) && domain.subdomains > 1) {
    result.steps.push_back(correct_coarsely(domain, smooth, options.overlap, result.summary));
  }
  for (int turn = 0; turn < result.summary.colours; ++turn) {
    Patches chosen(patches.size());
    for (std::size_t subdomain = 0; subdomain < patches.size(); ++subdomain) {
      if (colours[subdomain] == turn) chosen[subdomain] = patches[subdomain];
    }
    const auto solver = std::make_shared<LocalSolver>(domain.runtime, domain.matrix, chosen);
    result.summary.factor_nonzeros += solver->factor_nonzeros();
    result.steps.push_back(correct_on_patches(domain, chosen, solver, weight));
  }
  if (is_symmetric) {
    const std::vector way_back(result.steps.rbegin() + 1, result.steps.rend());
    result.steps.insert(result.steps.end(), way_back.begin(), way_back.end());
  }
  return result;
}

}  // namespace triga::solve::decomposition
