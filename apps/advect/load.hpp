#pragma once

#include "apps/advect/problem.hpp"
#include "runtime/grid_field.hpp"

namespace triga::advect {

// Each of these is collective, reads the slabs that this rank's tiles and halos need, and throws `InputError`
// with the place of a bad value.

template <class Real>
void load_cells(GridField<Real>& field, const Problem& problem, const Array& array);

/// Also throws if the tracer or its inflow is out of `Real`'s range.
template <class Real>
void load_tracer(GridField<Real>& field, const Problem& problem, const Tracer& tracer);

template <class Real>
void load_g_factor(GridField<Real>& field, const Problem& problem);

/// A cell holds the face below it, over `divisor`. Nothing blows through a wall.
template <class Real>
void load_courant(GridField<Real>& field, const Problem& problem, const Array& array, int axis,
                  double divisor);

/// Such as "[3, 4]".
std::string format_cell(const Problem& problem, const Index3& cell);

}  // namespace triga::advect
