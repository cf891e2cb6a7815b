#pragma once

#include "apps/advect/solve.hpp"
#include "apps/advect/wind_survey.hpp"

namespace triga::advect {

/// The parts into which each step is divided. Throws `InputError` if there would be too many.
std::int64_t choose_substeps(const Problem& problem, const Options& options, const WindSurvey& wind);

/// The parts that `Options::substep` asks for.
double substeps_for_half(const WindSurvey& wind);

/// Throws `InputError` if the records of a changing wind end too soon.
void require_winds_throughout(const Problem& problem, std::int64_t steps);

}  // namespace triga::advect
