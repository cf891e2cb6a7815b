#include "apps/solve/poisson/strips.hpp"

#include <algorithm>
#include <cmath>

#include "apps/solve/poisson/assemble.hpp"
#include "apps/solve/poisson/levels.hpp"
#include "runtime/support/partition.hpp"

namespace triga::solve::poisson {
namespace {

/// A cell goes by its lowest node. Strips have whole levels, and are as equal as those allow.
std::vector<Index> assign_cells(const Mesh& mesh, int count) {
  const std::vector<Index> levels = find_levels(mesh);
  std::vector<double> cells_at(std::ranges::max(levels) + 1);
  std::vector<Index> strips(mesh.cell_count());
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    strips[cell] = levels[std::ranges::min(mesh.cell(cell), {}, [&](Index node) { return levels[node]; })];
    ++cells_at[strips[cell]];
  }
  // Some levels, such as the last, are the lowest of no cell.
  std::vector<Index> place_of_level;
  std::vector<double> costs;
  for (const double cells : cells_at) {
    place_of_level.push_back(static_cast<Index>(costs.size()));
    if (cells > 0) costs.push_back(cells);
  }
  const auto ends =
      share_ends_by_cost(costs, std::vector<double>(std::min<std::size_t>(count, costs.size()), 1));
  for (Index& level : strips)
    level = static_cast<Index>(std::ranges::upper_bound(ends, place_of_level[level]) - ends.begin());
  return strips;
}

/// 0 for the even strips or 1 for the odd. A Neumann problem is singular unless u is given somewhere in it,
/// so this is the side with fewer such strips, or else with more given nodes.
int choose_neumann_side(const Mesh& mesh, const Coefficients& coefficients, const std::vector<Index>& strips,
                        int count) {
  std::vector<std::int64_t> given(count);
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    for (const Index node : mesh.cell(cell)) given[strips[cell]] += coefficients.unknowns[node] < 0 ? 1 : 0;
  }
  std::array<std::pair<int, std::int64_t>, 2> merits{};
  for (int strip = 0; strip < count; ++strip) {
    merits.at(strip % 2).first -= given[strip] == 0 ? 1 : 0;
    merits.at(strip % 2).second += given[strip];
  }
  return merits[1] > merits[0] ? 1 : 0;
}

/// Where u is given nowhere on a connected part, its rows add up to zero and it is singular. A shift of the
/// order of its next eigenvalue mends that.
void anchor_floating_parts(SparseMatrix& matrix) {
  std::vector<bool> is_seen(matrix.size);
  for (Index seed = 0; seed < matrix.size; ++seed) {
    if (is_seen[seed]) continue;
    is_seen[seed] = true;
    std::vector<Index> part{seed};
    std::vector<double*> diagonal;
    bool floats = true;
    for (std::size_t next = 0; next < part.size(); ++next) {
      const Index row = part[next];
      double sum = 0;
      for (auto entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry) {
        const Index column = matrix.columns[entry];
        sum += matrix.values[entry];
        if (column == row) diagonal.push_back(&matrix.values[entry]);
        if (!is_seen[column]) part.push_back(column);
        is_seen[column] = true;
      }
      floats &= std::abs(sum) <= 1e-10 * *diagonal.back();
    }
    if (!floats) continue;
    for (double* const entry : diagonal) *entry += *entry / static_cast<double>(part.size());
  }
}

}  // namespace

decomposition::Strips cut_into_strips(Runtime& runtime, const Mesh& mesh, Coefficients coefficients,
                                      int count) {
  const std::vector<Index> strips = assign_cells(mesh, count);
  decomposition::Strips result{.count = std::ranges::max(strips) + 1};
  result.neumann_parity = choose_neumann_side(mesh, coefficients, strips, result.count);
  const auto is_neumann = [&](Index cell) { return strips[cell] % 2 == result.neumann_parity; };
  for (const Index node : coefficients.free_nodes) {
    result.strip_of.push_back(strips[std::ranges::max(mesh.cells_around[node], {}, is_neumann)]);
  }
  for (Index cell = 0; cell < mesh.cell_count(); ++cell) {
    if (!is_neumann(cell)) coefficients.conductivities[cell] = 0;
  }
  result.neumann = assemble(runtime, mesh, coefficients).stiffness;
  anchor_floating_parts(result.neumann);
  return result;
}

}  // namespace triga::solve::poisson
