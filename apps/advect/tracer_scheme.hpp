#pragma once

#include "apps/advect/measure.hpp"
#include "apps/advect/solve.hpp"

namespace triga::advect {

/// How one tracer is carried.
struct TracerScheme {
  Scheme scheme;
  /// A power of two, by which the grid's values exceed the tracer's. The scheme adds 1e-15 to denominators
  /// and multiplies three of them, so it needs values that are neither tiny nor huge.
  double scale = 1;
};

/// What keeps `tracer` at second order, beyond what is `asked` for. `start` is of its unscaled values.
TracerScheme choose_tracer_scheme(const Problem& problem, const Tracer& tracer, const Totals& start,
                                  const Scheme& asked, bool wind_diverges);

}  // namespace triga::advect
