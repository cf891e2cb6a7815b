#include "runtime/tiling.hpp"

#include <gtest/gtest.h>

#include <utility>

namespace triga {
namespace {

TEST(Tiling, CoversEveryIndexOnceAndCutsOnlyBetweenBlocks) {
  for (const std::int64_t size : {0, 1, 7, 64, 1001}) {
    for (const int ranks : {1, 2, 3, 9}) {
      std::int64_t next = 0;
      for (int rank = 0; rank < ranks; ++rank) {
        Tiling tiling(size, 8, rank, ranks);
        tiling.cut_evenly(50);
        for (const IndexRange tile : tiling.tiles()) {
          EXPECT_EQ(tile.begin, std::exchange(next, tile.end));
          EXPECT_EQ(tile.begin % 8, 0);
          EXPECT_TRUE(!tile.empty() && tile.size() <= 50);
        }
      }
      EXPECT_EQ(next, size);
    }
  }
}

}  // namespace
}  // namespace triga
