#include "codelets/sparse/permutation.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "codelets/dense/host_blas.hpp"
#include "codelets/sparse/pivot_kernels.hpp"
#include "runtime/launcher.hpp"

namespace triga::sparse {
namespace {

struct PermutingTask {
  explicit PermutingTask(std::span<const Argument> given)
      : tile(given[0]),
        rows(given[1].as<int>()),
        columns(given[2].as<int>()),
        order(given[3]),
        of_rows(given[4].as<bool>()),
        undoes(given[5].as<bool>()),
        size(of_rows ? rows : columns) {}

  Argument tile;
  int rows, columns;
  Argument order;
  bool of_rows, undoes;
  int size;
};

void permute_on_cpu(const Launch& launch, const DeviceContext& /*device*/) {
  const PermutingTask task(launch.arguments);
  const std::span order(task.order.as<const int*>(), task.size);
  if (std::ranges::is_sorted(order)) return;
  std::vector<std::pair<int, int>> exchanges;
  for (int k = 0; const int other : swaps_for(order)) {
    if (other != k) exchanges.emplace_back(k, other);
    ++k;
  }
  if (task.undoes) std::ranges::reverse(exchanges);
  const dense::View tile{task.tile.as<double*>(), task.rows, task.columns};
  if (!task.of_rows) {
    for (const auto& [a, b] : exchanges) std::swap_ranges(tile.column(a), tile.column(a + 1), tile.column(b));
    return;
  }
  for (int j = 0; j < tile.columns; ++j) {
    for (const auto& [a, b] : exchanges) std::swap(tile(a, j), tile(b, j));
  }
}

/// Exchanges depend on one another, so the entries that move go through a copy.
void permute_on_device(const Launch& launch, const DeviceContext& device) {
  const PermutingTask task(launch.arguments);
  Launcher& launcher = *device.launcher;
  const Argument copy = launcher.scratch(task.tile.bytes);
  const int entries = task.rows * task.columns;
  const int step = task.of_rows ? 1 : task.rows;
  launcher.start(front_move, entries, copy, task.tile, step, task.order, task.size, false, false);
  launcher.start(front_move, entries, task.tile, copy, step, task.order, task.size, !task.undoes,
                 task.undoes);
}

}  // namespace

std::vector<int> swaps_for(std::span<const int> order) {
  std::vector<int> swaps(order.size());
  std::vector<int> at_place(order.size());
  std::iota(at_place.begin(), at_place.end(), 0);
  std::vector<int> place_of = at_place;
  for (int k = 0; k < std::ssize(order); ++k) {
    swaps[k] = place_of[order[k]];
    place_of[at_place[k]] = swaps[k];
    at_place[swaps[k]] = at_place[k];
  }
  return swaps;
}

std::vector<int> order_after(std::span<const int> swaps) {
  std::vector<int> order(swaps.size());
  std::iota(order.begin(), order.end(), 0);
  for (int k = 0; k < std::ssize(swaps); ++k) std::swap(order[k], order[swaps[k]]);
  return order;
}

constinit const Codelet front_permute_codelet{.name = "front_permute",
                                              .cpu = permute_on_cpu,
                                              .cuda = permute_on_device,
                                              .opencl = permute_on_device,
                                              .made_of = &front_move_codelet};

}  // namespace triga::sparse
