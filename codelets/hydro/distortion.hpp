#pragma once

// Finding the zones that a Lagrangian mesh no longer suits.

#include "codelets/hydro/hexahedron.hpp"

namespace triga::hydro {

/// Whether a corner has less than `least_share` of the mean volume of the zone's corners.
TRIGA_FUNCTION bool is_pinched(Corners x, double least_share) {
  double least = tangled_rate();
  double sum = 0;
  TRIGA_FOR_EACH (c, 8) {
    const double volume = inner(minus(x.at[c | 4], x.at[c & 3]),
                                outer(minus(x.at[c | 2], x.at[c & 5]), minus(x.at[c | 1], x.at[c & 6])));
    least = smaller(volume, least);
    sum += volume;
  }
  return 8 * least < least_share * sum;
}

/// Whether a zone has turned by an angle whose tangent is over `most_turn`. Shear turns a zone, while a shock
/// skews it without turning it. `per_spacing` is 0 for an axis along which nothing moves.
TRIGA_FUNCTION bool is_sheared(Modes x, const double* per_spacing, double most_turn) {
  Vector stretch[3];
  TRIGA_FOR_EACH (k, 3) stretch[k] = times(per_spacing[k], x.along[k]);
  const Vector spin =
      vector_of(stretch[1].z - stretch[2].y, stretch[2].x - stretch[0].z, stretch[0].y - stretch[1].x);
  const double allowed = most_turn * larger(stretch[0].x + stretch[1].y + stretch[2].z, 0);
  return inner(spin, spin) > allowed * allowed;
}

typedef struct {
  double per_spacing[3];
  double least_share;
  double most_turn;
} Tolerance;

/// 1 if the zone is pinched or sheared, and else 0.
TRIGA_FUNCTION double mark_of(Corners x, Tolerance tolerance) {
  const double pinched = is_pinched(x, tolerance.least_share) ? 1 : 0;
  return is_sheared(modes_of(x), tolerance.per_spacing, tolerance.most_turn) ? 1 : pinched;
}

}  // namespace triga::hydro
