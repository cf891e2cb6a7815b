// The suite OnAnyRanks also runs under mpirun.

#include "runtime/tiled_grid.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "runtime/grid_field.hpp"

namespace triga {
namespace {

std::vector<double> speeds_rising_by(double factor, int ranks) {
  std::vector<double> speeds{1};
  while (std::ssize(speeds) < ranks) speeds.push_back(speeds.back() * factor);
  return speeds;
}

TEST(OnAnyRanks, RebalancingAGridKeepsEveryCellAndWhatLiesBeyondItsEdges) {
  Runtime runtime({.devices = {DeviceKind::cpu}, .tile_bytes = 4096});
  const int ranks = runtime.ranks().count();
  TiledGrid grid(runtime, GridShape{2, {61, 45, 1}, {Edge::fixed, Edge::fixed}}, 3);
  const Box padded{{{{-3, 64}, {-3, 48}, {0, 1}}}};
  std::vector<double> values(static_cast<std::size_t>(padded.size()));
  std::iota(values.begin(), values.end(), 1);
  GridField<double> field(grid);
  GridField<double> swapped(grid);
  swapped.store(padded, values);
  std::swap(field, swapped);

  for (const double factor : {3.0, 0.01, 1.0}) {
    const auto speeds = speeds_rising_by(factor, ranks);
    grid.rebalance(speeds);
    const double due = 61 * 45 * speeds[0] / std::reduce(speeds.begin(), speeds.end());
    EXPECT_NEAR(grid.partition().share_of(0).size(), due, 45 * ranks);
    for (std::size_t index = 0; index < grid.tiles().size(); ++index) {
      const GridTile& tile = grid.tiles()[index];
      const HostView elements(read(field[index]));
      int wrong = 0;
      for_each_cell(tile.padded, [&](Index3 cell) {
        wrong += elements[tile.layout(cell)] != values[Layout::dense(padded)(cell)] ? 1 : 0;
      });
      EXPECT_EQ(wrong, 0);
    }
    field.exchange_halos();
  }
}

}  // namespace
}  // namespace triga
