#pragma once

#include "apps/advect/readers/land.hpp"
#include "apps/advect/readers/wind_records.hpp"

namespace triga::advect {

/// Gives `problem`, which has its surface and boundaries, the Courant numbers of winds at the cells' centres.
/// Throws `InputError` if it matters what they point along, and nothing says.
void add_winds(Problem& problem, const WindRecords& winds, const Land& land, const ReadOptions& options);

}  // namespace triga::advect
