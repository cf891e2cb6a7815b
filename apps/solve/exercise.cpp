#include "apps/solve/exercise.hpp"

#include <algorithm>
#include <cmath>

#include "apps/solve/examples.hpp"
#include "apps/solve/factorisation.hpp"

namespace triga::solve {

void exercise(Runtime& runtime, std::int64_t bytes) {
  // The largest front is then a few tiles across, up to the size that tiles usually have.
  constexpr std::int64_t longest_edge = 36;
  const double tile_edge = std::sqrt(static_cast<double>(runtime.tile_bytes(bytes)) / 8);
  const std::int64_t edge = std::min<std::int64_t>(longest_edge, std::llround(std::sqrt(2.5 * tile_edge)));
  for (const Method method : {Method::cholesky, Method::ldlt, Method::lu}) {
    Factorisation factor(runtime, example_matrix(method == Method::lu ? "convection" : "poisson", edge),
                         {.method = method});
    factor.solve(std::vector<double>(static_cast<std::size_t>(factor.matrix().size), 1));
  }
}

}  // namespace triga::solve
