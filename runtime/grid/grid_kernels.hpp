#pragma once

#include "runtime/kernel/language.hpp"

namespace triga::detail {

TRIGA_GENERIC TRIGA_FUNCTION void clear_element(int item, TRIGA_WRITE(Real) elements) {
  elements[item] = 0;
}
TRIGA_KERNEL(grid_clear_double, clear_element<double>);
TRIGA_KERNEL(grid_clear_float, clear_element<float>);

/// The most cells that one team copies.
enum { copied_piece = 256 };

/// Copies a piece of a row of a box that has `planes` by `rows` by `columns` cells in each component.
TRIGA_GENERIC TRIGA_FUNCTION void copy_piece(Team team, int planes, int rows, int columns,
                                             TRIGA_READ(Real) from, int from_first, int from_component,
                                             int from_plane, int from_row, int from_column,
                                             TRIGA_UPDATE(Real) to, int to_first, int to_component,
                                             int to_plane, int to_row, int to_column) {
  const int pieces = (columns - 1) / copied_piece + 1;
  const int component = team.item / pieces / rows / planes;
  const int plane = team.item / pieces / rows % planes;
  const int row = team.item / pieces % rows;
  const int first = team.item % pieces * copied_piece;
  const int end = columns - first < copied_piece ? columns : first + copied_piece;
  const int source = from_first + component * from_component + plane * from_plane + row * from_row;
  const int target = to_first + component * to_component + plane * to_plane + row * to_row;
  for (int column = first + team.lane; column < end; column += team_lanes / own_lanes)
    to[target + column * to_column] = from[source + column * from_column];
}
TRIGA_KERNEL(grid_copy_double, copy_piece<double>);
TRIGA_KERNEL(grid_copy_float, copy_piece<float>);

}  // namespace triga::detail
