#include "apps/hydro/exercise.hpp"

#include <cmath>

#include "apps/hydro/read_problem.hpp"
#include "apps/hydro/solve.hpp"

namespace triga::hydro {

void exercise(Runtime& runtime, std::int64_t bytes) {
  const auto edge = static_cast<std::int64_t>(std::cbrt(static_cast<double>(bytes) / 128));
  Problem problem = make_example("sedov", Index3{edge, edge, edge});
  for (const MeshMotion motion : {MeshMotion::lagrangian, MeshMotion::ale}) {
    problem.motion = motion;
    solve(runtime, problem, {.max_cycles = 4});
  }
}

}  // namespace triga::hydro
