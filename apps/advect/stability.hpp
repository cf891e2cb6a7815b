#pragma once

#include "apps/advect/measure.hpp"
#include "apps/advect/solve.hpp"

namespace triga::advect {

/// The parts into which each step is divided. Throws `InputError`, with the longest step that would work, if
/// the wind is too fast, and also if its records end too soon.
std::int64_t choose_substeps(const Problem& problem, const Options& options, const Peak& peak, bool warns);

}  // namespace triga::advect
