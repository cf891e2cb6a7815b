#include "apps/krylov/methods.hpp"

#include <cmath>
#include <vector>

#include "apps/krylov/basis.hpp"
#include "runtime/engine/core_task.hpp"
#include "runtime/support/log.hpp"

namespace triga::krylov {
namespace {

/// Past this growth of the residual, rounding has swamped the digits that were to be gained.
constexpr double divergence = 1e8;

bool is_met(Goal goal, std::int64_t iterations, double norm, double first_norm) {
  if (iterations > 0)
    log::debug("iteration {}: the residual has fallen to {:.3g}", iterations, norm / first_norm);
  return iterations >= goal.iterations || norm <= goal.reduction * first_norm;
}

/// The least-squares problem of GMRES, kept triangular by Givens rotations.
class Hessenberg {
 public:
  explicit Hessenberg(double norm) : right_side_{norm} {}

  /// `below` is the entry under the diagonal. Returns false, and adds nothing, if the column depends on the
  /// others.
  bool append(std::vector<double> column, double below) {
    for (std::size_t row = 0; row < rotations_.size(); ++row)
      rotations_[row].apply(column[row], column[row + 1]);
    const double length = std::hypot(column.back(), below);
    if (!std::isnormal(length)) return false;
    rotations_.push_back({column.back() / length, below / length});
    column.back() = length;
    right_side_.push_back(0);
    rotations_.back().apply(right_side_[columns_.size()], right_side_.back());
    columns_.push_back(std::move(column));
    return true;
  }

  [[nodiscard]] double residual_norm() const { return std::abs(right_side_.back()); }

  [[nodiscard]] std::vector<double> solve() const {
    std::vector<double> weights(right_side_.begin(), right_side_.end() - 1);
    for (std::size_t column = weights.size(); column-- > 0;) {
      weights[column] /= columns_[column][column];
      for (std::size_t row = 0; row < column; ++row) weights[row] -= columns_[column][row] * weights[column];
    }
    return weights;
  }

 private:
  struct Rotation {
    double cosine;
    double sine;

    void apply(double& upper, double& lower) const {
      const double rotated = cosine * upper + sine * lower;
      lower = cosine * lower - sine * upper;
      upper = rotated;
    }
  };

  std::vector<std::vector<double>> columns_;
  std::vector<Rotation> rotations_;
  std::vector<double> right_side_;
};

/// x . y and x . x, for the preconditioner's argument and result. Those are on the host in any case, so the
/// sums need not cross the bus.
std::pair<double, double> dots_on_cores(const Algebra& algebra, const Vector& x, const Vector& y) {
  const OnCores on_cores(algebra.runtime());
  return algebra.dots(x, y);
}

double norm_on_cores(const Algebra& algebra, const Vector& x) {
  return std::sqrt(dots_on_cores(algebra, x, x).second);
}

}  // namespace

Outcome richardson(const System& system, const Vector& x, const Vector& residual, Goal goal) {
  const Algebra& algebra = system.algebra;
  const Vector step = algebra.make();
  const Vector image = algebra.make();
  const double first_norm = algebra.norm(residual);
  std::int64_t iterations = 0;
  for (double norm = first_norm; !is_met(goal, iterations, norm, first_norm); ++iterations) {
    system.preconditioner(step, residual);
    system.matrix(image, step);
    algebra.add(x, 1, step);
    algebra.add(residual, -1, image);
    norm = norm_on_cores(algebra, residual);
    if (!(norm < divergence * first_norm)) return {iterations + 1, true};
  }
  return {iterations};
}

Outcome conjugate_gradients(const System& system, const Vector& x, const Vector& residual, Goal goal) {
  const Algebra& algebra = system.algebra;
  const Vector step = algebra.make();
  const Vector direction = algebra.make();
  const Vector image = algebra.make();
  algebra.zero(direction);
  const double first_norm = algebra.norm(residual);
  double last_energy = 1;
  std::int64_t iterations = 0;
  for (double norm = first_norm; !is_met(goal, iterations, norm, first_norm); ++iterations) {
    system.preconditioner(step, residual);
    const double energy = dots_on_cores(algebra, residual, step).first;
    algebra.combine(direction, energy / last_energy, 1, step, 0, step);
    system.matrix(image, direction);
    const double curvature = algebra.dots(direction, image).first;
    if (!(energy > 0 && curvature > 0)) return {iterations, true};
    algebra.add(x, energy / curvature, direction);
    algebra.add(residual, -energy / curvature, image);
    last_energy = energy;
    norm = norm_on_cores(algebra, residual);
  }
  return {iterations};
}

Outcome gmres(const System& system, const Vector& x, const Vector& residual, Goal goal) {
  const Algebra& algebra = system.algebra;
  const Vector unit = algebra.make();
  const Vector step = algebra.make();
  const Vector& next = residual;
  Basis units(algebra);
  Basis steps(algebra);
  const double first_norm = algebra.norm(residual);
  Hessenberg hessenberg(first_norm);
  Outcome outcome;
  double length = first_norm;
  while (!outcome.broke_down && !is_met(goal, outcome.iterations, hessenberg.residual_norm(), first_norm)) {
    algebra.scale(unit, 1 / length, next);
    units.append(unit);
    system.preconditioner(step, unit);
    steps.append(step);
    system.matrix(next, step);
    Basis::Parts parts = units.orthogonalise(next);
    length = parts.rest;
    outcome = {outcome.iterations + 1, !hessenberg.append(std::move(parts.along), length)};
  }
  steps.expand(x, hessenberg.solve());
  return outcome;
}

}  // namespace triga::krylov
