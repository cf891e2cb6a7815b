#include "codelets/sparse/diagonal_tile.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "codelets/dense/device_blas.hpp"
#include "codelets/dense/gemm.hpp"
#include "codelets/sparse/panel_kernels.hpp"
#include "runtime/engine/work_memory.hpp"

namespace triga::sparse {
namespace {

using dense::DeviceView;

static_assert(report_length == report_size);

/// With so few rows to choose from, take the best of them.
constexpr PivotRule tile_rule{.threshold = 0.25};

/// The arguments of a task. Only the pivoted factorisations have the last ones.
struct DiagonalTask {
  explicit DiagonalTask(std::span<const Argument> given)
      : tile(given[0]),
        size(given[1].as<int>()),
        report(given[2]),
        order(given.size() > 3 ? given[3] : Argument{}),
        inverse(given.size() > 4 ? given[4] : Argument{}) {}

  [[nodiscard]] View on_host() const { return {tile.as<double*>(), size, size}; }
  [[nodiscard]] DeviceView part(int top, int bottom, int first, int end) const {
    return DeviceView{tile, size, size}.block(top, first, bottom - top, end - first);
  }

  /// No more threads than have a row, from `first` on.
  [[nodiscard]] BlockSize panel_block(int first) const {
    const int warps = (size - first + team_lanes - 1) / team_lanes;
    return {std::min<int>(most_panel_threads, warps * team_lanes), panel_room * sizeof(double)};
  }

  [[nodiscard]] std::int32_t* begin_order() const {
    auto* rows = order.as<std::int32_t*>();
    std::iota(rows, rows + size, 0);
    return rows;
  }

  void write_report(const Elimination& done) const {
    auto* numbers = report.as<double*>();
    numbers[report_smallest] = done.smallest_pivot;
    numbers[report_negative] = done.negative;
    numbers[report_failed] = done.pivots < size ? done.pivots + 1 : 0;
    numbers[report_eliminated] = done.pivots;
  }

  Argument tile;
  int size;
  Argument report, order, inverse;
};

void cholesky_on_cpu(const Launch& launch, const DeviceContext& /*device*/) {
  const DiagonalTask task(launch.arguments);
  task.write_report(eliminate_cholesky(task.on_host()));
}

void lu_on_cpu(const Launch& launch, const DeviceContext& /*device*/) {
  const DiagonalTask task(launch.arguments);
  const View tile = task.on_host();
  std::vector<std::int32_t> columns(task.size);
  std::iota(columns.begin(), columns.end(), 0);
  Elimination done =
      eliminate_lu(tile, {tile.first, 0, task.size}, tile_rule, task.begin_order(), columns.data());
  // The other tiles cannot follow an exchange of columns.
  if (!std::ranges::is_sorted(columns)) done.pivots = std::min(done.pivots, task.size - 1);
  task.write_report(done);
}

void ldlt_on_cpu(const Launch& launch, const DeviceContext& /*device*/) {
  const DiagonalTask task(launch.arguments);
  const auto scaled = allocate_doubles(std::int64_t{task.size} * task.size);
  auto* inverse = task.inverse.as<double*>();
  const Elimination done = eliminate_ldlt(task.on_host(), {scaled.get(), task.size, task.size}, tile_rule,
                                          task.begin_order(), inverse);
  if (done.pivots < task.size) std::fill_n(inverse, 2 * task.size, 0.0);
  task.write_report(done);
}

/// Factors the square from `first` up to `end`.
void start_cholesky(Launcher& launcher, const DiagonalTask& task, int first, int end) {
  if (end - first <= panel_width) {
    return launcher.start_blocks(front_cholesky_panel, 1, {panel_width, panel_room * sizeof(double)},
                                 task.tile, task.size, first, end, least_pivot, task.report);
  }
  const int half = first + dense::middle_in_units(end - first, panel_width);
  const DeviceView below = task.part(half, end, first, half);
  start_cholesky(launcher, task, first, half);
  solve_triangular(launcher, {.on_right = true, .transposed = true}, task.part(first, half, first, half),
                   below);
  subtract_product(launcher, below, false, below, true, task.part(half, end, half, end));
  start_cholesky(launcher, task, half, end);
}

/// Factors the columns from `first` up to `end`.
void start_lu(Launcher& launcher, const DiagonalTask& task, int first, int end) {
  if (end - first <= panel_width) {
    return launcher.start_blocks(front_lu_panel, 1, task.panel_block(first), task.tile, task.size, first, end,
                                 least_pivot, task.report, task.order);
  }
  const int half = first + dense::middle_in_units(end - first, panel_width);
  const DeviceView top = task.part(first, half, half, end);
  start_lu(launcher, task, first, half);
  solve_triangular(launcher, {.unit = true}, task.part(first, half, first, half), top);
  subtract_product(launcher, task.part(half, task.size, first, half), false, top, false,
                   task.part(half, task.size, half, end));
  start_lu(launcher, task, half, end);
}

void cholesky_on_device(const Launch& launch, const DeviceContext& device) {
  const DiagonalTask task(launch.arguments);
  start_cholesky(*device.launcher, task, 0, task.size);
}

void lu_on_device(const Launch& launch, const DeviceContext& device) {
  const DiagonalTask task(launch.arguments);
  start_lu(*device.launcher, task, 0, task.size);
}

/// A pivot may come from any later column, so each panel updates them all.
void ldlt_on_device(const Launch& launch, const DeviceContext& device) {
  const DiagonalTask task(launch.arguments);
  Launcher& launcher = *device.launcher;
  const int size = task.size;
  const DeviceView work{launcher.scratch(sizeof(double) * size * ldlt_work_columns), size, ldlt_work_columns};
  for (int first = 0; first < size; first += panel_width) {
    const int end = std::min(size, first + panel_width);
    launcher.start_blocks(front_ldlt_panel, 1, task.panel_block(first), task.tile, size, first, end,
                          least_pivot, task.report, task.order, task.inverse, work.buffer,
                          tile_rule.threshold);
    subtract_product(launcher, work.block(end, ldlt_width, size - end, ldlt_width), false,
                     work.block(end, 0, size - end, ldlt_width), true, task.part(end, size, end, size));
  }
}

/// Most of its work is products, so a device needs its BLAS for it.
constexpr Codelet diagonal_codelet(std::string_view name, Codelet::Function on_cpu,
                                   Codelet::Function on_device) {
  return {.name = name,
          .cost = {.flops_per_item = diagonal_flops_per_item},
          .cpu = on_cpu,
          .cuda = on_device,
          .opencl = on_device,
          .made_of = &dense::dgemm_codelet};
}

}  // namespace

constinit const Codelet front_cholesky_codelet =
    diagonal_codelet("front_cholesky", cholesky_on_cpu, cholesky_on_device);
constinit const Codelet front_lu_codelet = diagonal_codelet("front_lu", lu_on_cpu, lu_on_device);
constinit const Codelet front_ldlt_codelet = diagonal_codelet("front_ldlt", ldlt_on_cpu, ldlt_on_device);

Elimination read_report(std::span<const double> report, int rows) {
  const double failed = report[report_failed];
  return {.pivots = failed >= 1 && failed <= rows ? static_cast<int>(failed) - 1 : rows,
          .negative = static_cast<int>(report[report_negative]),
          .smallest_pivot = report[report_smallest]};
}

}  // namespace triga::sparse
