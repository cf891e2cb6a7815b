#pragma once

#include "apps/advect/problem.hpp"
#include "runtime/grid_field.hpp"

/// What lies beyond the open edges and the poles. The donor-cell pass finds the background beyond an open
/// edge. The corrective passes find the nearest cell and a mirrored wind, and so carry nothing through.
namespace triga::advect {

/// Collective. A field that holds `inflow`, or else the nearest cell of `tracer`, beyond the open edges, and
/// NaN elsewhere.
template <class Real>
GridField<Real> make_background(GridField<Real>& tracer, const Problem& problem,
                                std::optional<double> inflow);

/// Continues the Courant numbers along `axis` beyond the open edges. At an edge, the mean divergence of the
/// two cells and the mean wind along it are then zero.
template <class Real>
void mirror_wind(GridField<Real>& courant, const Problem& problem, int axis);

/// Lets the wind along axis 0 go on through the poles, so that each wedge of a cap diverges as the whole cap
/// does. That moves no mass, as these faces add up to zero and the wedges hold one value.
template <class Real>
void open_poles(GridField<Real>& courant, const GridField<Real>& g_factor, const Problem& problem);

}  // namespace triga::advect
