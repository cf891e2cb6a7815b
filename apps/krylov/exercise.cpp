#include "apps/krylov/exercise.hpp"

#include "apps/krylov/basis.hpp"

namespace triga::krylov {

void exercise(Runtime& runtime, std::int64_t bytes) {
  constexpr int vectors = 16;
  constexpr std::int64_t bytes_per_row = vectors * std::int64_t{sizeof(double)};
  Tiling tiling(bytes / bytes_per_row, 1, 0, 1);
  tiling.cut_evenly(runtime.tile_bytes(bytes) / bytes_per_row);
  const Algebra algebra(runtime, tiling);
  const Vector x = algebra.make();
  algebra.scatter(x);
  Basis basis(algebra);
  for (int column = 0; column < vectors; ++column) basis.append(x);
  for (int round = 0; round < 3; ++round) basis.expand(x, basis.orthogonalise(x).along);
  runtime.wait();
}

}  // namespace triga::krylov
