#include "apps/krylov/methods.hpp"

#include <cmath>
#include <vector>

#include "apps/krylov/basis.hpp"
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

/// Takes out of x its parts along the basis, and returns them. Classical Gram-Schmidt needs one exchange
/// between ranks, and done twice it is accurate.
std::vector<double> orthogonalise(const Basis& basis, const Vector& x) {
  std::vector<double> total;
  for (int pass = 0; pass < 2; ++pass) {
    std::vector<double> parts = basis.project(x);
    total.resize(parts.size());
    for (std::size_t index = 0; index < parts.size(); ++index) {
      total[index] += parts[index];
      parts[index] = -parts[index];
    }
    basis.expand(x, parts);
  }
  return total;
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
    norm = algebra.norm(residual);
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
    const double energy = algebra.dots(residual, step).first;
    algebra.combine(direction, energy / last_energy, 1, step, 0, step);
    system.matrix(image, direction);
    const double curvature = algebra.dots(direction, image).first;
    if (!(energy > 0 && curvature > 0)) return {iterations, true};
    algebra.add(x, energy / curvature, direction);
    algebra.add(residual, -energy / curvature, image);
    last_energy = energy;
    norm = algebra.norm(residual);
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
    std::vector<double> column = orthogonalise(units, next);
    length = algebra.norm(next);
    outcome = {outcome.iterations + 1, !hessenberg.append(std::move(column), length)};
  }
  steps.expand(x, hessenberg.solve());
  return outcome;
}

}  // namespace triga::krylov
