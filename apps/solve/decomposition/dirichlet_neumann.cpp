// The Neumann strips are solved with the fluxes that their neighbours have, which gives new values on the
// interface. The Dirichlet strips are then solved with those values.

#include <algorithm>

#include "apps/solve/decomposition/preconditioner.hpp"

namespace triga::solve::decomposition {
namespace {

double diagonal_entry(const SparseMatrix& matrix, Index row) {
  const auto first = matrix.columns.begin();
  return matrix
      .values[std::lower_bound(first + matrix.row_starts[row], first + matrix.row_starts[row + 1], row) -
              first];
}

}  // namespace

Preconditioner dirichlet_neumann(const Domain& domain, const SparseMatrix& neumann, int neumann_parity,
                                 const Options& options) {
  Patches dirichlet_strips = patches_of(domain.subdomain_of, domain.subdomains);
  Patches neumann_strips(domain.subdomains);
  Preconditioner result;
  std::vector<bool> on_interface(domain.matrix.size);
  for (int strip = neumann_parity; strip < domain.subdomains; strip += 2) {
    neumann_strips[strip].swap(dirichlet_strips[strip]);
    for (const Index unknown : neumann_strips[strip]) {
      // The cells of a Dirichlet strip add to its diagonal.
      on_interface[unknown] = diagonal_entry(neumann, unknown) < diagonal_entry(domain.matrix, unknown);
      result.summary.interface_unknowns += on_interface[unknown] ? 1 : 0;
    }
  }
  const double relaxation = options.krylov == Krylov::none ? options.relaxation : 1;
  const auto with_fluxes = std::make_shared<LocalSolver>(domain.runtime, neumann, neumann_strips);
  const auto with_values = std::make_shared<LocalSolver>(domain.runtime, domain.matrix, dirichlet_strips);
  result.summary.factor_nonzeros = with_fluxes->factor_nonzeros() + with_values->factor_nonzeros();
  result.opening = correct_on_patches(domain, dirichlet_strips, with_values);
  const auto relaxed = [&](Index /*strip*/, Index unknown) { return on_interface[unknown] ? relaxation : 1; };
  result.steps = {correct_on_patches(domain, neumann_strips, with_fluxes, relaxed), result.opening};
  return result;
}

}  // namespace triga::solve::decomposition
