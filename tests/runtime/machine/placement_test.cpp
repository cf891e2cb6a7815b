#include "runtime/machine/placement.hpp"

#include <gtest/gtest.h>

namespace triga::detail {
namespace {

TEST(Placement, GivesRanksTheirOwnDevicesOrSharesThemBetweenNeighbours) {
  EXPECT_EQ(share_out(4, 1, 2), (IndexRange{2, 4}));
  EXPECT_EQ(share_out(4, 3, 4), (IndexRange{3, 4}));
  EXPECT_EQ(share_out(2, 1, 4), (IndexRange{0, 1}));
  EXPECT_EQ(share_out(2, 2, 4), (IndexRange{1, 2}));
}

}  // namespace
}  // namespace triga::detail
