#include "codelets/hydro/constants.hpp"

#include <algorithm>
#include <limits>

namespace triga::hydro {

Constants constants_of(const TileCycle& work) {
  /// A zone that is thinner than this share of the first mesh's thinnest has collapsed.
  constexpr double collapse = 1e-8;
  /// A zone whose centre is this many first spacings beyond a wall has gone through it.
  constexpr double trespass = 0.5;
  const Scheme& scheme = work.scheme;
  double thinnest = std::numeric_limits<double>::max();
  for (int axis = 0; axis < 3; ++axis) {
    if (!scheme.is_flat(axis)) thinnest = std::min(thinnest, collapse * scheme.spacing[axis]);
  }
  const auto wall = [&](int axis, int end) {
    const double outwards = 2 * end - 1;
    if ((scheme.walls >> (2 * axis + end) & 1) == 0) return outwards * tangled_rate();
    return (static_cast<double>(end * scheme.zones[axis]) + outwards * trespass) * scheme.spacing[axis];
  };
  const Vector open = open_axes(scheme);
  return {.step = work.step,
          .gamma = scheme.gamma,
          .open = {open.x, open.y, open.z},
          .drift = scheme.motion == MeshMotion::eulerian ? 1.0 : 0.0,
          .thinnest = thinnest,
          .quadratic = scheme.damping.quadratic_viscosity,
          .linear = scheme.damping.linear_viscosity,
          .hourglass = scheme.damping.hourglass,
          // Above 1 it would limit the step.
          .stiffness = std::min(0.6 * scheme.damping.hourglass, 1.0),
          .overdraft = work.overdraft,
          .low = {wall(0, 0), wall(1, 0), wall(2, 0)},
          .high = {wall(0, 1), wall(1, 1), wall(2, 1)}};
}

Tolerance tolerance_of(const TileCycle& work) {
  /// A corner with less than this share of the mean is near inversion. An oblique shock leaves about 0.3.
  constexpr double pinch = 0.2;
  /// The tangents of the angles by which a zone has turned when it is relaxed, and when it locks if it is
  /// not.
  constexpr double shear = 0.3;
  constexpr double locking_shear = 0.6;
  const Vector open = open_axes(work.scheme);
  const auto& spacing = work.scheme.spacing;
  const bool relaxes = work.inspection == Inspection::distorted;
  return {{open.x / spacing[0], open.y / spacing[1], open.z / spacing[2]},
          relaxes ? pinch : -tangled_rate(),
          relaxes ? shear : locking_shear};
}

Vector open_axes(const Scheme& scheme) {
  const auto open = [&](int axis) { return scheme.is_flat(axis) ? 0.0 : 1.0; };
  return {open(0), open(1), open(2)};
}

Box softened_zones(const TileCycle& work) {
  return widened(work.relaxed, 0, -1);
}

int surface_layers(const Scheme& scheme) {
  // The halo allows 3.
  return scheme.motion == MeshMotion::eulerian ? 0 : 2;
}

int swept_axis(const TileCycle& work, int turn) {
  return static_cast<int>((work.cycle / 2 + (work.cycle % 2 == 0 ? turn : 2 - turn)) % 3);
}

bool leaks_along(const Scheme& scheme, int axis) {
  return scheme.leaks() && (scheme.walls >> 2 * axis & 3) != 3;
}

}  // namespace triga::hydro
