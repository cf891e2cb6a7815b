#pragma once

#include "apps/advect/problem.hpp"
#include "runtime/grid_field.hpp"

namespace triga::advect {

// Each of these is collective, reads the slabs that this rank's tiles and halos need, and throws `InputError`
// with the place of a bad value.

template <class Real>
void load_tracer(GridField<Real>& field, const Problem& problem, const Array& array);

template <class Real>
void load_g_factor(GridField<Real>& field, const Problem& problem);

/// A cell holds the face below it, divided by `substeps`. Nothing blows through a wall. Beyond an open edge
/// the wind across it goes on for one more face, so that it does not diverge there, and all else is calm.
template <class Real>
void load_courant(GridField<Real>& field, const Problem& problem, const Array& array, int axis,
                  std::int64_t substeps);

/// Such as "[3, 4]".
std::string format_cell(const Problem& problem, const Index3& cell);

}  // namespace triga::advect
