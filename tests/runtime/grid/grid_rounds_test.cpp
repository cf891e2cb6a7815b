#include "runtime/grid_rounds.hpp"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "codelets/dense/vector.hpp"
#include "runtime/error.hpp"
#include "runtime/kernel/packed.hpp"

namespace triga {
namespace {

struct Spread {
  Box cells;
  std::int64_t dimensions;
  std::int64_t halo;
};

/// Whole numbers, so that the order of the sum does not matter.
template <class At>
double spread_at(Index3 cell, const Spread& spread, At value_at) {
  Box near;
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t reach = axis < spread.dimensions ? spread.halo : 0;
    near[axis] = {cell[axis] - reach, cell[axis] + reach + 1};
  }
  double sum = 0;
  double weight = 0;
  for_each_cell(near, [&](Index3 other) { sum += ++weight * value_at(other); });
  return std::fmod(sum, 10007);
}

constexpr Codelet spread_in_place{
    .name = "spread", .cpu = [](const Launch& launch, const DeviceContext&) {
      const auto spread = unpack_last<Spread>(launch);
      const GridTile tile =
          lay_out_tile(spread.cells, static_cast<int>(spread.dimensions), static_cast<int>(spread.halo));
      auto* cells = launch.arguments[0].as<double*>();
      const std::vector before(cells, cells + tile.size);
      for_each_cell(tile.cells, [&](Index3 cell) {
        cells[tile.layout(cell)] =
            spread_at(cell, spread, [&](Index3 other) { return before[tile.layout(other)]; });
      });
    }};

std::vector<double> spread_serially(const std::vector<double>& values, const GridShape& shape, int halo) {
  const Box all = Box::of(shape.cells);
  const auto value_at = [&](Index3 cell) {
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t size = shape.cells[axis];
      if (shape.edges[axis] == Edge::fixed && !all[axis].contains(cell[axis])) return 0.0;
      cell[axis] = shape.edges[axis] == Edge::periodic ? (cell[axis] % size + size) % size
                                                       : std::clamp<std::int64_t>(cell[axis], 0, size - 1);
    }
    return values[Layout::dense(all)(cell)];
  };
  std::vector<double> result;
  for_each_cell(all, [&](Index3 cell) {
    result.push_back(spread_at(cell, {all, shape.dimensions, halo}, value_at));
  });
  return result;
}

TEST(OnAnyRanks, RoundsOnAnyGridGiveWhatASerialLoopGives) {
  Runtime runtime({.devices = {DeviceKind::cpu}, .tile_bytes = 256});
  std::mt19937 random(7);
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  for (int trial = 0; trial < 18; ++trial) {
    SCOPED_TRACE(trial);
    GridShape shape{1 + trial % 3};
    for (int axis = 0; axis < shape.dimensions; ++axis) {
      shape.cells[axis] = 1 + below(std::array{300, 40, 12}.at(shape.dimensions - 1));
      shape.edges[axis] = static_cast<Edge>(below(3));
    }
    const int halo = 1 + below(shape.dimensions == 3 ? 2 : 5);
    const Box all = Box::of(shape.cells);
    TiledGrid grid(runtime, shape, halo);
    std::vector<double> expected(static_cast<std::size_t>(all.size()));
    std::iota(expected.begin(), expected.end(), 1);
    GridField<double> field(grid);
    field.store(all, expected);

    GridRounds<double> rounds(grid);
    const auto task_for = [&](std::size_t tile) {
      TileTask task{&spread_in_place, 1, {Operand(update(field[tile]))}};
      append_packed(task.operands, Spread{grid.tiles()[tile].cells, shape.dimensions, halo});
      return task;
    };
    for (int round = 0; round < 6; ++round) {
      if (round == 3) {
        std::vector<double> speeds(runtime.ranks().count(), 1);
        speeds[0] = 3;
        grid.rebalance(speeds);
      }
      if (!rounds.is_posted()) rounds.post(field);
      if (below(3) == 0) {
        // The tiles that hold the first cell: one, or none on other ranks.
        rounds.revise(field, Box::of({1, 1, 1}), task_for);
        const std::vector<double> spread = spread_serially(expected, shape, halo);
        copy_cells(grid.partition().cells_of({}), spread.data(), Layout::dense(all), expected.data(),
                   Layout::dense(all));
      }
      const bool delivers_first = below(4) == 0;
      if (delivers_first) rounds.deliver(field);
      rounds.run(delivers_first ? nullptr : &field, task_for, below(4) == 0 ? nullptr : &field);
      expected = spread_serially(expected, shape, halo);
    }
    const std::vector<double> found = field.gather(all);
    if (runtime.ranks().rank() == 0) {
      EXPECT_EQ(found, expected);
    }
  }
}

TEST(GridRounds, AKernelKeepsItsScalarsAndATileWithoutItemsItsBorder) {
  Runtime runtime({.devices = {DeviceKind::cpu}, .tile_bytes = 256});
  const TiledGrid grid(runtime, GridShape{1, {64, 1, 1}}, 1);
  ASSERT_GT(grid.tiles().size(), 2U);
  GridField<double> field(grid);
  field.store(Box::of(grid.shape().cells), std::vector(64, 1.0));
  GridRounds<double> rounds(grid);
  rounds.post(field);
  const auto shift_all_but_the_first = [&](std::size_t tile) {
    return TileTask{dense::vector_shift.codelet,
                    tile == 0 ? 0 : field[tile].size(),
                    {Operand(update(field[tile])), Operand(2.0)}};
  };
  rounds.run(&field, shift_all_but_the_first, &field);
  rounds.deliver(field);
  const GridTile& second = grid.tiles()[1];
  const HostView cells(read(field[1]));
  EXPECT_EQ(cells[second.first() - 1], 1);
  EXPECT_EQ(cells[second.first()], 3);
  EXPECT_EQ(cells[second.first() + second.extent(0)], 3);
}

TEST(GridRounds, TheMailboxesOfManyFieldsTakeLittleBesideTheBudget) {
  constexpr std::int64_t budget = 64 << 20;
  Runtime runtime({.devices = {DeviceKind::cpu}, .memory = budget, .tile_bytes = 64 << 10});
  const TiledGrid grid(runtime, GridShape{3, {48, 48, 48}}, 2);
  std::vector<GridRounds<double>> many;
  while (many.size() < 40) many.emplace_back(grid);
  EXPECT_TRUE(many.front().shares_memory());
  EXPECT_FALSE(many.back().shares_memory());
  many.clear();
  EXPECT_TRUE(GridRounds<double>(grid).shares_memory());
}

TEST(GridRounds, RefusesToFillHalosFromNothing) {
  Runtime runtime({.devices = {DeviceKind::cpu}});
  const TiledGrid grid(runtime, GridShape{1, {8, 1, 1}}, 1);
  GridField<double> field(grid);
  EXPECT_THROW(GridRounds<double>(grid).deliver(field), Error);
}

}  // namespace
}  // namespace triga
