#pragma once

#include <span>
#include <vector>

#include "apps/solve/factorisation.hpp"

namespace triga::solve {

struct CheckedComplement {
  /// As `Factorisation::schur_complement` gives them.
  std::vector<double> values;
  /// An estimate of the largest error of an entry, over the largest entry.
  double forward_error = 0;
  /// Of the solves with the interior block that checked it.
  Solution trial;
};

/// The Schur complement on the factorisation's `schur_unknowns`, with its error. Cancellation can make that
/// far larger than the error of the interior's factor, so products with random vectors are compared with
/// those that refined solves give.
CheckedComplement checked_schur_complement(Factorisation& factorisation,
                                           std::span<const Index> schur_unknowns);

}  // namespace triga::solve
