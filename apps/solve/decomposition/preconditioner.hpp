#pragma once

#include "apps/solve/decomposition/corrections.hpp"
#include "apps/solve/decomposition/solve.hpp"

namespace triga::solve::decomposition {

/// Corrections that are made one after the other. All that follows is collective.
struct Preconditioner {
  /// If there is one, an iteration starts from its result, and the steps may count on the residual being zero
  /// where it solves.
  std::shared_ptr<Correction> opening;
  std::vector<std::shared_ptr<Correction>> steps;
  Summary summary;

  /// z = M r. Rounding leaves a little residual where the opening solves, at which an iteration stalls unless
  /// it `reopens` each time.
  void apply(const Vector& z, const Vector& r, bool reopens) const {
    const bool opens = reopens && opening;
    (opens ? opening : steps.front())->begin(z, r);
    for (const auto& step : std::span(steps).subspan(opens ? 0 : 1)) step->apply(z, r);
  }
};

/// Schwarz's method on `cores` grown by the overlap. It is symmetric if the options name CG. The coarse
/// space, if they ask for one, is cut from `smooth`, a vector that the matrix nearly annuls.
Preconditioner schwarz(const Domain& domain, const Patches& cores, std::span<const double> smooth,
                       const Options& options);

/// Eliminates the subdomains' interiors, and solves for the interface directly or with Schwarz's method
/// around it.
Preconditioner schur(const Domain& domain, std::span<const double> smooth, const Options& options);

/// The domain's subdomains are the strips, and `neumann` is their matrix, equilibrated as the domain's is.
Preconditioner dirichlet_neumann(const Domain& domain, const SparseMatrix& neumann, int neumann_parity,
                                 const Options& options);

}  // namespace triga::solve::decomposition
