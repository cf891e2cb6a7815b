// The suite OnAnyRanks also runs under mpirun.

#include "runtime/reduction.hpp"

#include <gtest/gtest.h>

#include "runtime/tiled_vector.hpp"
#include "tests/runtime/test_tasks.hpp"

namespace triga {
namespace {

TEST(OnAnyRanks, ASumHasTheBitsOfAddingTheBlocksInOrder) {
  constexpr int size = 1001;
  Runtime runtime(on_cpus());
  double expected = 0;
  for (int index = 0; index < size; ++index) expected += (1.0 / (index + 1)) * (1.0 / (index + 1));
  for (const int tile_size : {1, 37, size}) {
    Tiling tiling(size, 1, runtime.ranks().rank(), runtime.ranks().count());
    tiling.cut_evenly(tile_size);
    std::vector<double> share;
    for (auto index = tiling.share().begin; index < tiling.share().end; ++index)
      share.push_back(1.0 / static_cast<double>(index + 1));
    const TiledVector<double> x(runtime, tiling);
    x.assign(share);
    const Reduction dots(runtime, tiling, 2);
    for (std::size_t i = 0; i < x.tile_count(); ++i) {
      runtime.submit(dense::vector_dots.over(dots.blocks_in(i)), write(dots[i]), read(x[i]), read(x[i]),
                     static_cast<int>(x[i].size()), 1);
    }
    EXPECT_EQ(dots.collect().sum(0), expected);
  }
}

}  // namespace
}  // namespace triga
