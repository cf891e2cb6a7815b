#pragma once

#include <cstdint>
#include <functional>

#include "apps/krylov/algebra.hpp"

/// Preconditioned iterations for A x = b. Each is collective, is given the residual of `x`, which it
/// destroys, and adds its correction to `x`. The residual that it tracks drifts from the true one, so check
/// the result.
namespace triga::krylov {

/// Submits the tasks for y = f(x).
using Operator = std::function<void(const Vector& y, const Vector& x)>;

struct System {
  const Algebra& algebra;
  Operator matrix;
  /// Near the inverse of the matrix. It is taken to run on the cores.
  Operator preconditioner;
};

/// An iteration ends at the first of these.
struct Goal {
  /// Of the residual's 2-norm.
  double reduction = 1e-8;
  std::int64_t iterations = 100;
};

struct Outcome {
  std::int64_t iterations = 0;
  /// The method cannot go on with this system.
  bool broke_down = false;
};

/// x += M r, until the goal is met. It breaks down by diverging.
Outcome richardson(const System& system, const Vector& x, const Vector& residual, Goal goal);

/// Hestenes and Stiefel (1952). It breaks down if matrix or preconditioner is not positive definite.
Outcome conjugate_gradients(const System& system, const Vector& x, const Vector& residual, Goal goal);

/// One cycle of flexible GMRES (Saad, 1993), which keeps two vectors for each iteration. It breaks down if
/// matrix or preconditioner is singular.
Outcome gmres(const System& system, const Vector& x, const Vector& residual, Goal goal);

}  // namespace triga::krylov
