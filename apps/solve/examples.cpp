#include "apps/solve/examples.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/engine/memory_limit.hpp"
#include "runtime/error.hpp"

namespace triga::solve {

SparseMatrix example_matrix(std::string_view name, std::int64_t edge) {
  constexpr int longest_edge = 400;
  if (name != "poisson" && name != "convection")
    throw InputError(fmt::format("there is no example '{}'; there are poisson and convection", name));
  if (edge < 1 || edge > longest_edge)
    throw InputError(fmt::format("an example's edge must be from 1 to {}, not {}", longest_edge, edge));
  const auto side = static_cast<Index>(edge);
  const std::array<Index, 3> steps{1, side, side * side};
  SparseMatrix matrix{.size = side * side * side};
  // The matrix has seven entries in a row, and its analysis takes several times as much.
  constexpr double bytes_per_row = 400;
  require_memory(bytes_per_row * matrix.size, fmt::format("an example with an edge of {}", edge));
  const auto put = [&](Index column, double value) {
    matrix.columns.push_back(column);
    matrix.values.push_back(value);
  };
  for (Index row = 0; row < matrix.size; ++row) {
    const std::array<Index, 3> cell{row % side, row / side % side, row / side / side};
    // Cell Peclet numbers.
    std::array<double, 3> flow{};
    if (name == "convection") flow = {4 * (cell[1] + 0.5) / side - 2, 2 - 4 * (cell[0] + 0.5) / side, 1};
    for (int axis = 2; axis >= 0; --axis) {
      if (cell.at(axis) > 0) put(row - steps.at(axis), -1 - std::max(flow.at(axis), 0.0));
    }
    put(row, 6 + std::abs(flow[0]) + std::abs(flow[1]) + std::abs(flow[2]));
    for (int axis = 0; axis < 3; ++axis) {
      if (cell.at(axis) + 1 < side) put(row + steps.at(axis), -1 + std::min(flow.at(axis), 0.0));
    }
    matrix.row_starts.push_back(std::ssize(matrix.columns));
  }
  return matrix;
}

}  // namespace triga::solve
