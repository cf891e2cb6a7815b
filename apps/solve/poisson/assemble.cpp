#include "apps/solve/poisson/assemble.hpp"

#include <algorithm>
#include <cmath>

#include "codelets/solve/assembly.hpp"
#include "runtime/error.hpp"
#include "runtime/host_task.hpp"
#include "runtime/interruption.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/tiling.hpp"

namespace triga::solve::poisson {
namespace {

/// Some rows of the system.
struct Tile {
  IndexRange rows;
  Lists<Index> columns;
  Lists<Index> cells_around;
  Buffer<double> values;
  Buffer<double> loads;
};

void find_pattern(const Mesh& mesh, const Coefficients& coefficients, Tile& tile) {
  std::vector<Index>& columns = tile.columns.items;
  std::vector<Index>& cells = tile.cells_around.items;
  for (std::int64_t row = tile.rows.begin; row < tile.rows.end; ++row) {
    throw_if_stopped();
    const Index start = tile.columns.starts.back();
    for (const Index cell : mesh.cells_around[coefficients.free_nodes[row]]) {
      cells.push_back(cell);
      for (const Index node : mesh.cell(cell)) {
        const Index column = coefficients.unknowns[node];
        if (column >= 0 && std::find(columns.begin() + start, columns.end(), column) == columns.end())
          columns.push_back(column);
      }
    }
    std::sort(columns.begin() + start, columns.end());
    tile.columns.close();
    tile.cells_around.close();
  }
}

std::vector<Tile> make_tiles(Runtime& runtime, const Mesh& mesh, const Coefficients& coefficients) {
  // A row takes about as long as reading this much.
  constexpr std::int64_t row_bytes = 512;
  Tiling tiling(std::ssize(coefficients.free_nodes), 1, runtime.ranks().rank(), runtime.ranks().count());
  tiling.cut_evenly(runtime.tile_bytes(tiling.share().size() * row_bytes) / row_bytes);
  std::vector<Tile> tiles;
  for (const IndexRange rows : tiling.tiles()) tiles.push_back({rows});
  submit_and_wait(runtime, [&] {
    for (Tile& tile : tiles) {
      const auto find = [&] { find_pattern(mesh, coefficients, tile); };
      is_rehearsal(runtime) ? find() : submit_on_host(runtime, find);
    }
  });
  return tiles;
}

/// A dry run runs no task, and the analysis must know which entries are zero.
void assemble_on_this_thread(const Mesh& mesh, const Coefficients& coefficients, const Tile& tile) {
  const HostView loads(write(tile.loads));
  const HostView values(write(tile.values));
  for (Index row = 0; row < tile.rows.size(); ++row) {
    assemble_row(row, {loads.span().data()}, {values.span().data()}, static_cast<Index>(tile.rows.begin),
                 {tile.columns.starts.data()}, {tile.columns.items.data()}, {tile.cells_around.starts.data()},
                 {tile.cells_around.items.data()}, mesh.corners(), {mesh.cells().data()},
                 {mesh.points.data()}, {coefficients.unknowns.data()}, {coefficients.fixed.data()},
                 {coefficients.conductivities.data()}, {coefficients.sources.data()});
  }
}

void submit_assembly(Runtime& runtime, const Mesh& mesh, const Coefficients& coefficients,
                     std::vector<Tile>& tiles) {
  const auto cells = runtime.upload<Index>(mesh.cells());
  const auto points = runtime.upload<double>(mesh.points);
  const auto unknowns = runtime.upload<Index>(coefficients.unknowns);
  const auto fixed = runtime.upload<double>(coefficients.fixed);
  const auto conductivities = runtime.upload<double>(coefficients.conductivities);
  const auto sources = runtime.upload<double>(coefficients.sources);
  const auto upload = [&](const std::vector<Index>& indices) { return runtime.upload<Index>(indices); };
  for (Tile& tile : tiles) {
    tile.loads = runtime.allocate<double>(tile.rows.size());
    tile.values = runtime.allocate<double>(std::ssize(tile.columns.items));
    runtime.submit(poisson_assemble, write(tile.loads), write(tile.values),
                   static_cast<Index>(tile.rows.begin), read(upload(tile.columns.starts)),
                   read(upload(tile.columns.items)), read(upload(tile.cells_around.starts)),
                   read(upload(tile.cells_around.items)), mesh.corners(), read(cells), read(points),
                   read(unknowns), read(fixed), read(conductivities), read(sources));
    if (is_rehearsal(runtime)) assemble_on_this_thread(mesh, coefficients, tile);
    tile.cells_around = {};
  }
}

/// Right angles give exact zeros, which would only add fill to a factor.
LinearSystem gather(Ranks& ranks, std::vector<Tile> tiles) {
  std::vector<Index> lengths;
  std::vector<Index> columns;
  std::vector<double> values;
  std::vector<double> loads;
  for (Tile& tile : tiles) {
    const HostView tile_values(read(tile.values));
    const HostView tile_loads(read(tile.loads));
    loads.insert(loads.end(), tile_loads.begin(), tile_loads.end());
    for (Index row = 0; row < tile.rows.size(); ++row) {
      Index& length = lengths.emplace_back(0);
      for (Index entry = tile.columns.starts[row]; entry < tile.columns.starts[row + 1]; ++entry) {
        const Index column = tile.columns.items[entry];
        if (tile_values[entry] == 0 && column != tile.rows.begin + row) continue;
        columns.push_back(column);
        values.push_back(tile_values[entry]);
        ++length;
      }
    }
  }
  tiles.clear();
  LinearSystem system{.load = ranks.all_gather<double>(loads)};
  SparseMatrix& matrix = system.stiffness;
  matrix.size = static_cast<Index>(system.load.size());
  for (const Index length : ranks.all_gather<Index>(lengths))
    matrix.row_starts.push_back(matrix.entries() + length);
  matrix.columns = ranks.all_gather<Index>(columns);
  matrix.values = ranks.all_gather<double>(values);
  return system;
}

}  // namespace

LinearSystem assemble(Runtime& runtime, const Mesh& mesh, const Coefficients& coefficients) {
  std::vector<Tile> tiles = make_tiles(runtime, mesh, coefficients);
  submit_and_wait(runtime, [&] { submit_assembly(runtime, mesh, coefficients, tiles); });
  LinearSystem system = gather(runtime.ranks(), std::move(tiles));
  for (Index node = 0; node < mesh.node_count(); ++node) {
    if (const Index row = coefficients.unknowns[node]; row >= 0)
      system.load[row] += static_cast<double>(coefficients.flux_loads[node]);
  }
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!std::ranges::all_of(system.load, is_finite) ||
      !std::ranges::all_of(system.stiffness.values, is_finite)) {
    throw InputError(mesh.name + ": the matrix or the load overflows; choose other units");
  }
  return system;
}

}  // namespace triga::solve::poisson
