#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "runtime/grid_field.hpp"
#include "tools/cli/program.hpp"
#include "wave.hpp"

using namespace triga;

cli::Report vibrate(Runtime& runtime, int side, int steps) {
  if (side < 1 || steps < 0) throw InputError("--side must be above 0, and --steps not below");
  // The drum's lowest mode keeps its shape, and its phase turns by `angle` in each step.
  const double arc = std::numbers::pi / (side + 1.0);
  const double angle = 2 * std::asin(std::sin(arc / 2) / std::numbers::sqrt2);
  const auto exact = [&](Index3 cell, int step) {
    return std::cos(angle * step) * std::sin(arc * (cell[0] + 1.0)) * std::sin(arc * (cell[1] + 1.0));
  };
  const GridShape shape{2, {side, side, 1}, {Edge::fixed, Edge::fixed}};
  const TiledGrid grid(runtime, GridPartition(runtime, shape, {.codelet = wave.codelet}), /*halo=*/1);
  const auto field_at = [&](int step) {
    GridField<double> field(grid);
    for (const GridTile& tile : grid.tiles()) {
      std::vector<double> values;
      for_each_cell(tile.cells, [&](Index3 cell) { values.push_back(exact(cell, step)); });
      field.store(tile.cells, values);
    }
    return field;
  };
  GridField<double> now = field_at(0);
  GridField<double> other = field_at(-1);
  for (int step = 0; step < steps; ++step) {
    now.exchange_halos();
    for (std::size_t index = 0; index < grid.tiles().size(); ++index) {
      const GridTile& tile = grid.tiles()[index];
      runtime.submit(wave.over(tile.cells.size()), update(other[index]), read(now[index]), tile.first(),
                     tile.extent(1), tile.stride(0));
    }
    std::swap(now, other);
  }
  const std::vector<double> heights = now.gather(Box::of(shape.cells));  // Only rank 0 gets any.
  double error = 0;
  for (std::int64_t at = 0; at < std::ssize(heights); ++at)
    error = std::max(std::abs(heights[at] - exact({at / side, at % side, 0}, steps)), error);
  const double middle = heights.empty() ? 0 : heights[heights.size() / side / 2 * side + side / 2];
  return {.result = {{"middle", middle}, {"error", error}},
          .summary = fmt::format("Middle         {:.12f}\nError          {:.1e}\n", middle, error)};
}

int main(int count, char** words) {
  int side = 500;
  int steps = 200;
  cli::Program program{.name = "drum", .description = "Vibrates a square drum"};
  program.declare = [&](cli::Flags flags) {
    flags.value("--side", "N", side, "Cells along an edge (default 500)");
    flags.value("--steps", "N", steps, "Time steps (default 200)");
  };
  program.run = [&](Runtime& runtime) { return vibrate(runtime, side, steps); };
  return cli::run_program(program, count, words);
}
