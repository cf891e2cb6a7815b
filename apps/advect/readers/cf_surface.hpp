#pragma once

#include "apps/advect/readers/cf_variable.hpp"

namespace triga::advect {

/// The grid that the coordinates and the `grid_mapping` of `variable` describe. Throws `InputError`.
Surface surface_of(const CfVariable& variable, const ReadOptions& options);

/// Aligns `variable` with `surface`, which is that of `wind`. Throws `InputError` if its coordinates or its
/// level differ, or its own `grid_mapping` puts it elsewhere.
void put_on(const Surface& surface, CfVariable& variable, const CfVariable& wind);

}  // namespace triga::advect
