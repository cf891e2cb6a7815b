#include "apps/advect/exercise.hpp"

#include <cmath>

#include "apps/advect/examples.hpp"
#include "apps/advect/solve.hpp"

namespace triga::advect {

void exercise(Runtime& runtime, std::int64_t bytes) {
  const double cells = static_cast<double>(bytes) / 28;
  const auto side = static_cast<std::int64_t>(std::sqrt(cells));
  const auto edge = static_cast<std::int64_t>(std::cbrt(cells));
  for (const bool single : {false, true}) {
    for (const bool limited : {false, true}) {
      Options options{.scheme = {.nonoscillatory = limited}, .steps = 6, .single_precision = single};
      solve(runtime, make_waves(std::array{edge, edge, edge}).problem, options);
      // Enough for a whole task of the loops for many steps.
      if (!single) options.steps = 16;
      solve(runtime, make_waves(std::array{side, side}).problem, options);
    }
    Problem globe = make_waves(std::array{side, side}).problem;
    globe.boundaries[0] = Boundary::wall;
    globe.g_factor = computed_array("g_factor", [](Index3 /*cell*/) { return 1.0; });
    globe.polar_rows = {0, side - 1};
    globe.winds.push_back({3, globe.winds[0].courant});
    solve(runtime, globe, {.steps = 3, .single_precision = single});
  }
}

}  // namespace triga::advect
