#include <algorithm>
#include <cmath>

#include "apps/sparse/numeric/tiled_front.hpp"
#include "codelets/sparse/pivot_kernels.hpp"

namespace triga::sparse {
namespace {

constexpr Codelet pivot_task = core_task("solve_pivot");

/// Turns the order that the rows have reached into exchanges that lead to it.
void find_swaps(std::span<const Index> order, std::span<int> swaps) {
  std::vector<Index> at_place = identity(static_cast<Index>(order.size()));
  std::vector<Index> place_of = at_place;
  for (Index k = 0; k < std::ssize(order); ++k) {
    swaps[k] = place_of[order[k]];
    place_of[at_place[k]] = swaps[k];
    at_place[swaps[k]] = at_place[k];
  }
}

FactorStatistics factor_diagonal(Method method, View tile, const Index* unknowns, std::span<int> swaps,
                                 std::span<double> inverse) {
  // With so few rows to choose from, take the best of them.
  constexpr PivotRule rule{.threshold = 0.25};
  std::vector<Index> rows = identity(tile.rows);
  std::vector<Index> columns = rows;
  Elimination done;
  if (method == Method::cholesky) {
    done = eliminate_cholesky(tile);
  } else if (method == Method::lu) {
    done = eliminate_lu(tile, {tile.first, 0, tile.rows}, rule, rows.data(), columns.data());
  } else {
    const auto scaled = allocate_doubles(tile.stride * tile.columns);
    done = eliminate_ldlt(tile, {scaled.get(), tile.rows, tile.rows}, rule, rows.data(), inverse.data());
  }
  if (!swaps.empty()) find_swaps(rows, swaps);
  FactorStatistics statistics;
  statistics.count_pivots(done);
  if (done.pivots < tile.rows || !std::ranges::is_sorted(columns)) {
    statistics.failed = unknowns[std::min(done.pivots, tile.rows - 1)];
    std::ranges::fill(inverse, 0);
  }
  return statistics;
}

void submit_pivots(Runtime& runtime, TiledFront& front, int k, SharedTally& report) {
  const Tile& tile = front(k, k);
  const auto work = [method = front.method, size = tile.rows, unknowns = &front.columns[front.cuts[k]],
                     &report](std::span<double> values, std::span<int> swaps = {},
                              std::span<double> inverse = {}) {
    const FactorStatistics statistics =
        factor_diagonal(method, {values.data(), size, size}, unknowns, swaps, inverse);
    const std::scoped_lock lock(report.mutex);
    report.statistics.add(statistics);
  };
  const auto submit = [&](auto... uses) {
    submit_on_core(runtime, pivot_task, flops_of_front(front.method, tile.rows, tile.rows), work,
                   update(tile.buffer), uses...);
  };
  if (front.method == Method::cholesky) return submit();
  const auto& swaps = front.swaps.emplace_back(runtime.allocate_on<int>(tile.owner, tile.rows));
  if (front.method == Method::lu) return submit(write(swaps));
  submit(write(swaps),
         write(front.inverses.emplace_back(runtime.allocate_on<double>(tile.owner, 2 * tile.rows))));
}

void lu_step(Runtime& runtime, TiledFront& a, int k) {
  for (int i = k + 1; i < a.tile_count(); ++i) {
    submit_triangular_solve(runtime, {.on_right = true, .upper = true}, a(k, k), a(i, k));
    submit_swaps(runtime, a, k, Lines::rows, a(k, i));
    submit_triangular_solve(runtime, {.unit = true}, a(k, k), a(k, i));
  }
  for (int j = k + 1; j < a.tile_count(); ++j) {
    for (int i = k + 1; i < a.tile_count(); ++i)
      submit_product(runtime, -1, a(i, k), false, a(k, j), false, 1, a(i, j));
    drop_copies(a(k, j).buffer);
  }
}

void symmetric_step(Runtime& runtime, TiledFront& a, int k) {
  const bool has_d = a.method == Method::ldlt;
  // L D, or L itself for Cholesky.
  std::vector<Tile> scaled(a.tile_count());
  for (int i = k + 1; i < a.tile_count(); ++i) {
    submit_swaps(runtime, a, k, Lines::columns, a(i, k));
    submit_triangular_solve(runtime, {.on_right = true, .transposed = true, .unit = has_d}, a(k, k), a(i, k));
    scaled[i] = a(i, k);
    if (has_d) a(i, k) = divided_by_pivots(runtime, a, k, Lines::columns, scaled[i]);
  }
  for (int j = k + 1; j < a.tile_count(); ++j) {
    submit_lower_update(runtime, a(j, k), scaled[j], a(j, j));
    for (int i = j + 1; i < a.tile_count(); ++i)
      submit_product(runtime, -1, a(i, k), false, scaled[j], true, 1, a(i, j));
  }
}

}  // namespace

void submit_swaps(Runtime& runtime, const TiledFront& front, int step, Lines lines, const Tile& tile,
                  bool undoes) {
  if (front.method == Method::cholesky) return;
  const bool of_rows = lines == Lines::rows;
  runtime.submit(front_swap.over(of_rows ? tile.columns : tile.rows), update(tile.buffer),
                 of_rows ? tile.rows : 1, of_rows ? 1 : tile.rows, read(front.swaps[step]),
                 front.extent(step), undoes);
}

Tile divided_by_pivots(Runtime& runtime, const TiledFront& front, int step, Lines lines, const Tile& tile) {
  Tile divided = dense::allocate_tile(runtime, tile.rows, tile.columns, tile.owner);
  runtime.submit(front_divide, write(divided.buffer), read(tile.buffer), lines == Lines::rows ? 1 : tile.rows,
                 read(front.inverses[step]), front.extent(step));
  return divided;
}

void factor_front(Runtime& runtime, TiledFront& front, SharedTally& report) {
  for (int k = 0; k < front.steps; ++k) {
    submit_pivots(runtime, front, k, report);
    front.method == Method::lu ? lu_step(runtime, front, k) : symmetric_step(runtime, front, k);
    // Or every rank would end up with the whole factor.
    for (int i = k; i < front.tile_count(); ++i) drop_copies(front(i, k).buffer);
  }
}

}  // namespace triga::sparse
