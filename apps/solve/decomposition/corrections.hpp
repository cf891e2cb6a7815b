#pragma once

#include <functional>
#include <memory>

#include "apps/solve/decomposition/distributed_matrix.hpp"
#include "apps/solve/decomposition/local_solver.hpp"

namespace triga::solve::decomposition {

/// The equilibrated system, cut into subdomains.
struct Domain {
  Runtime& runtime;
  const SparseMatrix& matrix;
  const SparseMatrix& graph;
  bool is_symmetric;
  std::vector<Index> subdomain_of;
  int subdomains;
  Layout layout;
};

/// One step of every method here: z += E B^-1 R (r - A z), where R restricts to a smaller space, B is a
/// matrix in that space, and E extends from it. All calls are collective.
///
/// Cores apply B^-1, so they also do the products around it. A whole sequence of steps then takes r from an
/// accelerator once, and gives z back once.
class Correction {
 public:
  /// Replaces a vector of the smaller space by B^-1 times it.
  using Solve = std::function<void(const Vector&)>;

  Correction(const Domain& domain, const Layout& space, const SparseMatrix& restriction,
             const SparseMatrix& extension, Solve solve);

  /// Takes z to be zero, whatever it holds.
  void begin(const Vector& z, const Vector& r);
  void apply(const Vector& z, const Vector& r);

 private:
  Runtime& runtime_;
  DistributedMatrix restriction_;
  DistributedMatrix restricted_matrix_;
  DistributedMatrix extension_;
  Solve solve_;
  Vector local_;
};

/// How much of a subdomain's correction an unknown gets.
using Weight = std::function<double(Index subdomain, Index unknown)>;

/// A row for each unknown of each patch, which picks that unknown, times its weight if there is one.
SparseMatrix picking(Index unknowns, const Patches& patches, const Weight& weight = {});

/// Solves on all of the solver's `patches` at once.
std::shared_ptr<Correction> correct_on_patches(const Domain& domain, const Patches& patches,
                                               std::shared_ptr<const LocalSolver> solver,
                                               const Weight& weight = {});

/// Solves with one factor for all rows of `restriction`, whose transpose extends. Row i lies with
/// `subdomain_of_row[i]`.
std::shared_ptr<Correction> correct_globally(const Domain& domain, const SparseMatrix& restriction,
                                             std::span<const Index> subdomain_of_row, Factorisation factor);

/// The `rows` of left times right. The others are empty.
SparseMatrix product(const SparseMatrix& left, const SparseMatrix& right, IndexRange rows);

/// The symmetric matrix with this lower triangle.
SparseMatrix mirrored(const SparseMatrix& matrix);

}  // namespace triga::solve::decomposition
