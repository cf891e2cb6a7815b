#pragma once

#include "apps/advect/readers/cf_variable.hpp"

namespace triga::advect {

/// The grid that the coordinates and the `grid_mapping` of `variable` describe. Throws `InputError`.
Surface surface_of(const CfVariable& variable, const ReadOptions& options);

/// Aligns `variable` with `surface`. Throws `InputError` if its coordinates differ, or its own `grid_mapping`
/// puts them elsewhere.
void put_on(const Surface& surface, CfVariable& variable);

}  // namespace triga::advect
