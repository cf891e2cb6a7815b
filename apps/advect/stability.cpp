#include "apps/advect/stability.hpp"

#include <fmt/core.h>

#include <cmath>

#include "apps/advect/load.hpp"
#include "runtime/error.hpp"
#include "runtime/log.hpp"

namespace triga::advect {
namespace {

/// Above this the corrective passes may amplify noise, in two or three dimensions.
constexpr double safe_courant = 0.5;

/// To four digits.
double round_down(double value) {
  const double digit = std::pow(10.0, std::floor(std::log10(value)) - 3);
  return std::floor(value / digit * (1 + 1e-12)) * digit;
}

std::string describe(const Problem& problem, const Peak& peak) {
  std::string text = fmt::format("{}: the Courant number is {:.4g} in cell {}", problem.source, peak.courant,
                                 format_cell(problem, peak.cell));
  for (std::size_t axis = 0; axis < problem.coordinates.size(); ++axis) {
    const Coordinate& along = problem.coordinates[axis];
    text += fmt::format("{} {} {:g}", axis == 0 ? ", at" : " and", along.name, along.values[peak.cell[axis]]);
  }
  return text;
}

void require_winds_throughout(const Problem& problem, std::int64_t steps) {
  const double covered = std::floor(problem.winds.back().time + 0.5);
  if (problem.winds.size() == 1 || covered >= static_cast<double>(steps)) return;
  throw InputError(fmt::format(
      "{}: the winds end after {:.0f} of the {} steps; take fewer, add later winds, or give --steady",
      problem.source, covered, steps));
}

}  // namespace

std::int64_t choose_substeps(const Problem& problem, const Options& options, const Peak& peak, bool warns) {
  constexpr double rounding = 1 + 1e-7;
  constexpr double most_substeps = 1e6;
  const double substeps =
      options.substep ? std::max(1.0, std::ceil(peak.courant / safe_courant / rounding)) : 1;
  if (!(substeps <= most_substeps) || substeps * static_cast<double>(options.steps) > 1e18)
    throw InputError(describe(problem, peak) + ", which is too large to divide into substeps");
  if (peak.courant / substeps > rounding) {
    const double longest = problem.step_seconds.value_or(1) / peak.courant;
    const std::string remedy =
        problem.step_seconds
            ? fmt::format("the largest step that works is --dt {:.9g}", round_down(longest))
            : fmt::format("scale the time step (dt) behind the Courant numbers by {:.9g} or less",
                          round_down(longest));
    throw InputError(
        fmt::format("{}, and must not exceed 1; {}, or give --substep", describe(problem, peak), remedy));
  }
  require_winds_throughout(problem, options.steps);
  if (warns && peak.courant / substeps > safe_courant * rounding && options.scheme.iterations > 1 &&
      problem.dimensions > 1) {
    log::warning("{}; above {} noise may grow, which --substep prevents", describe(problem, peak),
                 safe_courant);
  }
  return static_cast<std::int64_t>(substeps);
}

}  // namespace triga::advect
