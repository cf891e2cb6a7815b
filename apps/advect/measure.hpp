#pragma once

#include <vector>

#include "runtime/grid_field.hpp"

namespace triga::advect {

struct Totals {
  double min = 0;
  double max = 0;
  /// The sums of G psi and of G |psi|; NaN if a value is not finite.
  double mass = 0;
  double gross_mass = 0;
};

/// The cell where the wind is hardest to follow.
struct Peak {
  /// The sum over the axes of the faster face's |C|, or all that leaves the cell if that is more; over G.
  double courant = 0;
  Index3 cell{};
};

// These are collective, and their bits do not depend on the tiles or ranks. `g_factor` may be null.

template <class Real>
Totals measure(const GridField<Real>& tracer, const GridField<Real>* g_factor);

template <class Real>
Peak find_peak(const std::vector<GridField<Real>>& courant, const GridField<Real>* g_factor);

}  // namespace triga::advect
