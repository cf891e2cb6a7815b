#include "apps/solve/schur_complement.hpp"

#include <algorithm>
#include <functional>
#include <random>

namespace triga::solve {
namespace {

/// All products are smaller than a row's length by this margin in under one case of a thousand.
constexpr std::size_t trials = 4;
constexpr double margin = 10;

}  // namespace

CheckedComplement checked_schur_complement(Factorisation& factorisation,
                                           std::span<const Index> schur_unknowns) {
  const SparseMatrix& matrix = factorisation.matrix();
  const std::size_t size = matrix.size;
  const auto part = [&](std::vector<double>& vectors, std::size_t trial) {
    return std::span(vectors).subspan(trial * size, size);
  };
  std::mt19937 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): every rank and run must agree
  std::vector<double> given(trials * size);
  std::vector<double> b(trials * size);
  for (std::size_t trial = 0; trial < trials; ++trial) {
    for (const Index unknown : schur_unknowns)
      part(given, trial)[unknown] = std::uniform_real_distribution(-1.0, 1.0)(random);
    find_residual(matrix, part(given, trial), std::vector<double>(size), part(b, trial));
  }
  // The solve comes first, because it may factor again.
  CheckedComplement checked{.trial = factorisation.solve(b)};
  checked.values = factorisation.schur_complement();

  // With v on the Schur unknowns and that solution inside, A gives the true S v in their rows.
  std::ranges::transform(given, checked.trial.x, given.begin(), std::plus());
  double error = 0;
  std::vector<double> residual(size);
  for (std::size_t trial = 0; trial < trials; ++trial) {
    const std::span<const double> x = part(given, trial);
    std::vector<double> product(size);
    for (auto value = checked.values.begin(); const Index column : schur_unknowns) {
      for (const Index row : schur_unknowns) product[row] += *value++ * x[column];
    }
    find_residual(matrix, x, product, residual);
    for (const Index row : schur_unknowns) error = std::max(error, largest_magnitude({&residual[row], 1}));
  }
  checked.forward_error = std::max(checked.trial.unrefined_error,
                                   error == 0 ? 0 : margin * error / largest_magnitude(checked.values));
  return checked;
}

}  // namespace triga::solve
