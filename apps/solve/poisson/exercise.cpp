#include "apps/solve/poisson/exercise.hpp"

#include <cmath>

#include "apps/solve/decomposition/solve.hpp"
#include "apps/solve/poisson/assemble.hpp"

namespace triga::solve::poisson {

void exercise(Runtime& runtime, std::int64_t bytes) {
  constexpr double bytes_per_node = 4096;
  for (const int dimension : {2, 3}) {
    const std::int64_t cells =
        3 + std::llround(std::pow(static_cast<double>(bytes) / bytes_per_node, 1.0 / dimension));
    const Mesh mesh = make_box(cells, dimension, &runtime);
    const LinearSystem system = assemble(runtime, mesh, evaluate(manufactured(mesh), mesh));
    for (const auto method : {decomposition::Method::schwarz, decomposition::Method::schur}) {
      decomposition::Options options;
      options.method = method;
      options.subdomains = 4;
      decomposition::solve(runtime, system.stiffness, system.load, options, nullptr);
    }
  }
}

}  // namespace triga::solve::poisson
