// Cools a square plate whose edges are held at zero, and prints the share of its heat that is left.

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "diffusion.hpp"
#include "runtime/grid_field.hpp"

int main() {
  using namespace triga;
  constexpr int side = 300;
  const auto wave = [](std::int64_t cell) { return std::sin(std::numbers::pi * (cell + 1.0) / (side + 1)); };

  Runtime runtime;
  const TiledGrid grid(runtime, GridShape{2, {side, side, 1}, {Edge::fixed, Edge::fixed}}, 1);
  GridField<double> now(grid);
  GridField<double> next(grid);
  for (const GridTile& tile : grid.tiles()) {
    std::vector<double> values;
    for_each_cell(tile.cells, [&](Index3 cell) { values.push_back(wave(cell[0]) * wave(cell[1])); });
    now.store(tile.cells, values);
  }

  for (int step = 0; step < 200; ++step) {
    now.exchange_halos();
    for (std::size_t index = 0; index < grid.tiles().size(); ++index) {
      const GridTile& tile = grid.tiles()[index];
      runtime.submit(example::diffuse.over(tile.cells.size()), update(next[index]), read(now[index]),
                     tile.first(), tile.extent(1), tile.stride(0));
    }
    std::swap(now, next);
  }

  const std::vector<double> corner = now.gather(Box::of({1, 1, 1}));
  if (runtime.ranks().rank() == 0) fmt::print("{:.10f}\n", corner[0] / (wave(0) * wave(0)));
}
