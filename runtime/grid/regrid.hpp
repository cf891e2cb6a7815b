#pragma once

#include "runtime/grid_field.hpp"

namespace triga::detail {

/// Collective. Submits the copies and messages that fill `to`, halos included, from a field of the same shape
/// and halo that is cut differently. Cells beyond the grid come from the halos of the tiles at its edge.
template <class Real>
void regrid(const GridField<Real>& from, const GridField<Real>& to);

}  // namespace triga::detail
