#pragma once

#include <vector>

#include "runtime/grid_field.hpp"

namespace triga::advect {

/// What the choice of a step and of a scheme needs to know of a wind.
struct WindSurvey {
  /// The largest of any cell: the sum over the axes of the faster face's |C|, or all that leaves the cell if
  /// that is more; over G. Up to 1, the donor-cell pass is stable and keeps a tracer's sign.
  double courant = 0;
  Index3 cell{};
  /// The corrective passes are stable, and keep a tracer's sign, in steps this many times shorter.
  double substeps = 0;
  /// The largest of any cell, without G.
  double speed = 0;
  double divergence = 0;

  /// By more than rounding to single precision explains.
  [[nodiscard]] bool diverges() const { return divergence > 1e-6 * speed; }
  void add(const WindSurvey& other);
};

/// Collective. Its bits do not depend on the tiles or ranks. `g_factor` may be null. Unless the scheme
/// `corrects`, `substeps` is the Courant number.
template <class Real>
WindSurvey survey_wind(const std::vector<GridField<Real>>& courant, const GridField<Real>* g_factor,
                       bool corrects);

}  // namespace triga::advect
