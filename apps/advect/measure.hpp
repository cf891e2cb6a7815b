#pragma once

#include "runtime/grid_field.hpp"

namespace triga::advect {

struct Totals {
  double min = 0;
  double max = 0;
  /// The sums of G psi and of G |psi|; NaN if a value is not finite.
  double mass = 0;
  double gross_mass = 0;
};

/// Collective. Its bits do not depend on the tiles or ranks. The extremes leave out the cells where `land` is
/// 1. Either of the last two may be null.
template <class Real>
Totals measure(const GridField<Real>& tracer, const GridField<Real>* g_factor,
               const GridField<Real>* land = nullptr);

}  // namespace triga::advect
