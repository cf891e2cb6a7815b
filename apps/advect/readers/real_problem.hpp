#pragma once

#include "apps/advect/readers/read_problem.hpp"

namespace triga::advect {

/// Tracers on a map, with winds that are speeds in CF NetCDF files.
Problem read_real_problem(const ReadOptions& given);

}  // namespace triga::advect
