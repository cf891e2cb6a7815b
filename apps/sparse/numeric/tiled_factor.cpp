#include "apps/sparse/numeric/tiled_front.hpp"
#include "codelets/sparse/diagonal_tile.hpp"
#include "codelets/sparse/permutation.hpp"
#include "codelets/sparse/pivot_kernels.hpp"

namespace triga::sparse {
namespace {

/// Returns the report.
Buffer<double> submit_pivots(Runtime& runtime, TiledFront& front, int k) {
  const Tile& tile = front(k, k);
  auto report = runtime.allocate_on<double>(tile.owner, report_length);
  const double flops = flops_of_front(front.method, tile.rows, tile.rows);
  const auto submit = [&](auto kernel, auto... results) {
    submit_urgent(runtime, kernel.over(static_cast<std::int64_t>(flops / diagonal_flops_per_item) + 1),
                  update(tile.buffer), tile.rows, write(report), results...);
    return report;
  };
  if (front.method == Method::cholesky) return submit(front_cholesky);
  const auto& order = front.orders.emplace_back(runtime.allocate_on<int>(tile.owner, tile.rows));
  if (front.method == Method::lu) return submit(front_lu, write(order));
  return submit(front_ldlt, write(order),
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
  runtime.submit(front_permute, update(tile.buffer), tile.rows, tile.columns, read(front.orders[step]),
                 lines == Lines::rows, undoes);
}

Tile divided_by_pivots(Runtime& runtime, const TiledFront& front, int step, Lines lines, const Tile& tile) {
  Tile divided = dense::allocate_tile(runtime, tile.rows, tile.columns, tile.owner);
  runtime.submit(front_divide, write(divided.buffer), read(tile.buffer), lines == Lines::rows ? 1 : tile.rows,
                 read(front.inverses[step]), front.extent(step));
  return divided;
}

std::vector<Buffer<double>> factor_front(Runtime& runtime, TiledFront& front) {
  std::vector<Buffer<double>> reports;
  for (int k = 0; k < front.steps; ++k) {
    reports.push_back(submit_pivots(runtime, front, k));
    front.method == Method::lu ? lu_step(runtime, front, k) : symmetric_step(runtime, front, k);
    // Or every rank would end up with the whole factor.
    for (int i = k; i < front.tile_count(); ++i) drop_copies(front(i, k).buffer);
  }
  return reports;
}

void count_reports(const TiledFront& front, std::span<const Buffer<double>> reports, int rank,
                   FactorStatistics& statistics) {
  for (int k = 0; k < front.steps; ++k) {
    if (front(k, k).owner != rank) continue;
    const Elimination done = read_report(HostView(read(reports[k])).span(), front.extent(k));
    statistics.count_pivots(done);
    if (done.pivots < front.extent(k)) statistics.add({.failed = front.columns[front.cuts[k] + done.pivots]});
  }
}

}  // namespace triga::sparse
