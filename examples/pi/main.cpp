// Computes pi on every worker of every rank, with the same bits wherever it runs.

#include <fmt/core.h>

#include "quadrature.hpp"
#include "runtime/reduction.hpp"

int main() {
  constexpr std::int64_t strips = 100'000'000;
  constexpr int block_size = 1000;

  triga::Runtime runtime;
  triga::Tiling tiling(strips, block_size, runtime.ranks().rank(), runtime.ranks().count());
  tiling.cut_evenly(strips / 64);

  const triga::Reduction sums(runtime, tiling, 1);
  for (std::size_t tile = 0; tile < tiling.tiles().size(); ++tile) {
    const auto start = static_cast<double>(tiling.tiles()[tile].begin);
    runtime.submit(example::integrate, write(sums[tile]), start, 1.0 / strips, block_size);
  }
  const double pi = sums.collect().sum(0);
  if (runtime.ranks().rank() == 0) fmt::print("{:.12f}\n", pi);
}
