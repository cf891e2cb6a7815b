#include "apps/advect/stability.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "apps/advect/load.hpp"
#include "runtime/error.hpp"

namespace triga::advect {
namespace {

/// A step that is too long only by rounding is not divided further.
double whole_substeps(double substeps) {
  return std::max(1.0, std::ceil(substeps / (1 + 1e-7)));
}

std::string describe(const Problem& problem, const WindSurvey& wind) {
  std::string text = fmt::format("{}: the Courant number is {:.4g} in cell {}", problem.source, wind.courant,
                                 format_cell(problem, wind.cell));
  for (std::size_t axis = 0; axis < problem.coordinates.size(); ++axis) {
    const Coordinate& along = problem.coordinates[axis];
    if (along.values.empty()) continue;
    text += fmt::format("{} {} {:g}", axis == 0 ? ", at" : " and", along.name, along.values[wind.cell[axis]]);
  }
  return text;
}

}  // namespace

double substeps_for_half(const WindSurvey& wind) {
  return whole_substeps(2 * wind.courant);
}

std::int64_t choose_substeps(const Problem& problem, const Options& options, const WindSurvey& wind) {
  constexpr double most_substeps = 1e6;
  double substeps = runs_as_published(problem) ? 1 : whole_substeps(wind.substeps);
  // A substep takes the wind of its middle, so one longer than the records' interval would skip some. Stored
  // times may be rounded.
  for (std::size_t next = 1; next < problem.winds.size(); ++next)
    substeps =
        std::max(substeps, std::ceil(1 / (problem.winds[next].time - problem.winds[next - 1].time) - 0.01));
  if (options.substep) substeps = std::max(substeps, substeps_for_half(wind));
  if (!(substeps <= most_substeps) || substeps * static_cast<double>(options.steps) > 1e18)
    throw InputError(describe(problem, wind) + ", which is too large to divide into substeps");
  return static_cast<std::int64_t>(substeps);
}

void require_winds_throughout(const Problem& problem, std::int64_t steps) {
  const auto& winds = problem.winds;
  if (winds.size() == 1) return;
  // The middle of the last substep must have a wind.
  const double interval = winds.back().time - winds[winds.size() - 2].time;
  const double covered = std::floor(winds.back().time + std::min(1.0, interval) / 2);
  if (covered >= static_cast<double>(steps)) return;
  throw InputError(fmt::format(
      "{}: the winds end after {:.0f} of the {} steps; take fewer, add later winds, or give --steady",
      problem.source, covered, steps));
}

}  // namespace triga::advect
