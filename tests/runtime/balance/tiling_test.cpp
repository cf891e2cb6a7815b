#include "runtime/tiling.hpp"

#include <gtest/gtest.h>

#include <array>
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

TEST(Shares, FollowTheirWeightsAndAreNeverEmpty) {
  using Ends = std::vector<std::int64_t>;
  EXPECT_EQ(share_ends(10, std::array{1.0, 1.0, 1.0}), (Ends{4, 7, 10}));
  EXPECT_EQ(share_ends(12, std::array{1.0, 2.0, 3.0}), (Ends{2, 6, 12}));
  EXPECT_EQ(share_ends(12, std::array{1e-9, 5.0, 1e-9}), (Ends{1, 11, 12}));
  EXPECT_EQ(share_ends(2, std::array{1.0, 2.0, 9.0}), (Ends{1, 2, 2}));
}

}  // namespace
}  // namespace triga
