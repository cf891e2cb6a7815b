#include "apps/advect/problem.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/error.hpp"

namespace triga::advect {
namespace {

std::int64_t count_open_axes(const Problem& problem) {
  return std::count(problem.boundaries.begin(), problem.boundaries.begin() + problem.dimensions,
                    Boundary::open);
}

}  // namespace

bool runs_as_published(const Problem& problem) {
  return problem.is_published && count_open_axes(problem) == problem.dimensions &&
         !problem.tracers.front().inflow;
}

bool has_background(const Problem& problem) {
  return count_open_axes(problem) > 0 && !runs_as_published(problem);
}

void set_boundaries(Problem& problem, std::span<const Boundary> boundaries) {
  if (boundaries.size() > 1 && std::ssize(boundaries) != problem.dimensions) {
    throw InputError(fmt::format("{}: --boundary names {} boundaries for {} axes; give one, or one for each",
                                 problem.source, boundaries.size(), problem.dimensions));
  }
  for (int axis = 0; axis < problem.dimensions && !boundaries.empty(); ++axis)
    problem.boundaries[axis] = boundaries[boundaries.size() == 1 ? 0 : axis];
}

}  // namespace triga::advect
