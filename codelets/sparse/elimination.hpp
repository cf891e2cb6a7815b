#pragma once

#include <cstdint>
#include <limits>

#include "codelets/dense/host_blas.hpp"

/// Elimination in the fully summed columns of a front, on one core. A *panel* is those columns with all the
/// front's rows; its leading square is the block from which pivots may be taken.
namespace triga::sparse {

using dense::View;

struct PivotRule {
  /// A pivot is at least this part of the largest entry in its column.
  double threshold = 0.01;
  /// The rows from this one on take no part in that test.
  int tested_rows = std::numeric_limits<int>::max();
  /// For LU: it is also that part of the largest in its row, and the largest of all that pass. This stops the
  /// exponential growth that partial pivoting allows, but is several times slower.
  bool tests_rows_too = false;
};

/// Anything smaller counts as zero, so that the inverse of a pivot is finite.
inline constexpr double least_pivot = 1e-300;

struct Elimination {
  /// The pivots come first in the panel. Its other columns are updated by them, and wait for a later front.
  int pivots = 0;
  /// Negative eigenvalues of D.
  int negative = 0;
  double smallest_pivot = std::numeric_limits<double>::infinity();
};

/// A = L L^T from the lower triangle. It stops at a pivot that is not positive, leaving the panel unusable.
Elimination eliminate_cholesky(View panel);

/// P A Q = L U with threshold pivoting; L has a unit diagonal. `right` is the transpose of the rest of the
/// fully summed rows, and becomes that of the rest of U. `rows` and `columns` are exchanged along with the
/// panel's.
Elimination eliminate_lu(View panel, View right, PivotRule rule, std::int32_t* rows, std::int32_t* columns);

/// P A P^T = L D L^T from the lower triangle, with the 1 x 1 and 2 x 2 pivots of Duff and Reid (ACM TOMS 9,
/// 1983). `inverse` gets two numbers for each pivot: the diagonal of D^-1, and the entry below that. `scaled`
/// is shaped like the panel, and gets L D in the rows below the leading square.
Elimination eliminate_ldlt(View panel, View scaled, PivotRule rule, std::int32_t* rows, double* inverse);

}  // namespace triga::sparse
