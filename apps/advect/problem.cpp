#include "apps/advect/problem.hpp"

#include <fmt/core.h>

#include "runtime/error.hpp"

namespace triga::advect {

void set_boundaries(Problem& problem, std::span<const Boundary> boundaries) {
  if (boundaries.size() > 1 && std::ssize(boundaries) != problem.dimensions) {
    throw InputError(fmt::format("{}: --boundary names {} boundaries for {} axes; give one, or one for each",
                                 problem.source, boundaries.size(), problem.dimensions));
  }
  for (int axis = 0; axis < problem.dimensions && !boundaries.empty(); ++axis)
    problem.boundaries[axis] = boundaries[boundaries.size() == 1 ? 0 : axis];
}

}  // namespace triga::advect
