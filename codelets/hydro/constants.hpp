#pragma once

// The numbers that a cycle's arithmetic takes, on any device.

#include "codelets/hydro/cycle.hpp"
#include "codelets/hydro/distortion.hpp"
#include "codelets/hydro/lagrange.hpp"

namespace triga::hydro {

Constants constants_of(const TileCycle& work);
Tolerance tolerance_of(const TileCycle& work);
Vector open_axes(const Scheme& scheme);

/// The zones that the remap may change, and the `depth` of their `cover_of`.
Box softened_zones(const TileCycle& work);
int surface_layers(const Scheme& scheme);

/// The axis of the remap's first, second or third sweep. Every order comes in turn, followed by its reverse.
int swept_axis(const TileCycle& work, int turn);
/// Whether gas may leave the mesh along it.
bool leaks_along(const Scheme& scheme, int axis);

}  // namespace triga::hydro
