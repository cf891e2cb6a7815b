#pragma once

#include <array>

#include "apps/advect/readers/wind_series.hpp"

namespace triga::advect {

/// Gives `problem`, which has its shape and boundaries, its records of Courant numbers and its time. `series`
/// are the northward and eastward winds at the cells' centres.
void add_winds(Problem& problem, const std::array<WindSeries, 2>& series,
               const std::shared_ptr<const Surface>& surface, const ReadOptions& options);

}  // namespace triga::advect
