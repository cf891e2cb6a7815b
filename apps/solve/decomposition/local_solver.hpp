#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "apps/solve/decomposition/layout.hpp"
#include "apps/solve/decomposition/partition.hpp"
#include "apps/solve/factorisation.hpp"

namespace triga::solve::decomposition {

/// Calls `factor` on the matrix or, if that is singular, on one with its diagonal moved a little. A block of
/// a regular matrix may well be singular, and the iteration makes up for the change.
Factorisation factor_nearby(const SparseMatrix& matrix,
                            const std::function<Factorisation(const SparseMatrix&)>& factor);

/// The factors of a matrix's diagonal blocks, each on the rank of its subdomain.
class LocalSolver {
 public:
  /// Collective. Factors each of this rank's patches in a task. `kept` has, if anything, the unknowns of each
  /// patch that are not to be eliminated; solves then leave zeros there.
  LocalSolver(Runtime& runtime, const SparseMatrix& matrix, const Patches& patches, const Patches& kept = {});

  /// For the patches' unknowns, one patch after the other.
  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// Over all ranks.
  [[nodiscard]] std::int64_t factor_nonzeros() const { return factor_nonzeros_; }
  /// For one of this rank's subdomains, whose patch is not empty.
  [[nodiscard]] const Factorisation& factor(std::int64_t subdomain) const { return *(*factors_)[subdomain]; }

  /// Replaces each block's right-hand side by its solution, in a task for each tile.
  void solve(const Vector& local) const;

 private:
  Runtime& runtime_;
  Layout layout_;
  /// Tasks share it, so that they can outlive a failed caller.
  std::shared_ptr<std::vector<std::optional<Factorisation>>> factors_;
  std::int64_t factor_nonzeros_ = 0;
};

}  // namespace triga::solve::decomposition
