#pragma once

#include <deque>
#include <vector>

#include "apps/sparse/numeric/plan.hpp"
#include "codelets/dense/tile_blas.hpp"

namespace triga::sparse {

using dense::Tile;

/// A large front, as square tiles that the ranks share. After its factorisation only the factor's tiles are
/// left.
///
/// Pivots are chosen within each diagonal tile, so all tasks are known beforehand. A tile's exchanges are not
/// applied to the tiles of earlier steps; a solve applies them as it goes.
struct TiledFront {
  Index front = 0;
  Method method = Method::lu;
  /// The analysis's unknowns: its own pivots, those that its children delayed, and its border.
  std::vector<Index> rows, columns;
  /// The first row of each tile, and then the size. The first `steps` tiles are the pivots.
  std::vector<int> cuts;
  int steps = 0;
  /// Column by column. A symmetric front has none above the diagonal.
  std::vector<Tile> tiles;
  /// For each step of LU and LDL^T, the row of the diagonal tile that came to each place.
  std::vector<Buffer<int>> orders;
  /// For each step of LDL^T, D^-1 as `eliminate_ldlt` gives it.
  std::vector<Buffer<double>> inverses;

  [[nodiscard]] int tile_count() const { return static_cast<int>(cuts.size()) - 1; }
  [[nodiscard]] int pivots() const { return cuts[steps]; }
  [[nodiscard]] int extent(int index) const { return cuts[index + 1] - cuts[index]; }
  /// The first tile that column j has.
  [[nodiscard]] int top(int j) const { return method == Method::lu ? 0 : j; }
  /// Of an unknown that was not delayed.
  [[nodiscard]] int place_of(const AssemblyTree& tree, Index unknown) const;
  Tile& operator()(int i, int j) { return tiles[i + j * tile_count()]; }
  const Tile& operator()(int i, int j) const { return tiles[i + j * tile_count()]; }
};

/// A child that was not tiled. Every rank knows its delayed pivots, and one has its values.
struct HostChild {
  Contribution contribution;
  int rank = 0;
};

/// Collective. Lays the front out and submits its assembly, which takes and frees the children's
/// contributions as it goes.
TiledFront assemble_front(Runtime& runtime, const Problem& problem, const Plan& plan, Index front,
                          std::span<HostChild> host_children, std::span<TiledFront* const> tiled_children);

/// Collective. Submits the elimination of the front's pivots. Returns a report for each step, which is all
/// that the host needs of them.
std::vector<Buffer<double>> factor_front(Runtime& runtime, TiledFront& front);

/// Adds the reports on this rank's diagonal tiles.
void count_reports(const TiledFront& front, std::span<const Buffer<double>> reports, int rank,
                   FactorStatistics& statistics);

/// Collective. Sweeps forward through the fronts, which may overwrite `right_sides`, and then backward,
/// which sets their pivots' rows of `solutions`. Only the vectors of rank 0 are used.
void substitute_tiled(Runtime& runtime, const std::deque<TiledFront>& fronts, Transpose transpose,
                      View right_sides, View solutions);

/// Exchanges the rows or the columns of a tile as the pivots of a step did, or undoes that.
enum class Lines : std::uint8_t { rows, columns };
void submit_swaps(Runtime& runtime, const TiledFront& front, int step, Lines lines, const Tile& tile,
                  bool undoes = false);

/// A new tile with the rows or the columns multiplied by the D^-1 of a step.
Tile divided_by_pivots(Runtime& runtime, const TiledFront& front, int step, Lines lines, const Tile& tile);

}  // namespace triga::sparse
