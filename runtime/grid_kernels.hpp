#pragma once

#include "runtime/kernel/language.hpp"

namespace triga::detail {

TRIGA_GENERIC TRIGA_FUNCTION void clear_element(int item, TRIGA_WRITE(Real) elements) {
  elements[item] = 0;
}
TRIGA_KERNEL(grid_clear_double, clear_element<double>);
TRIGA_KERNEL(grid_clear_float, clear_element<float>);

/// Copies one value of a box that has `planes` by `rows` by `columns` cells in each component.
TRIGA_GENERIC TRIGA_FUNCTION void copy_cell(int item, int planes, int rows, int columns,
                                            TRIGA_READ(Real) from, int from_first, int from_component,
                                            int from_plane, int from_row, int from_column,
                                            TRIGA_UPDATE(Real) to, int to_first, int to_component,
                                            int to_plane, int to_row, int to_column) {
  const int component = item / columns / rows / planes;
  const int plane = item / columns / rows % planes;
  const int row = item / columns % rows;
  const int column = item % columns;
  to[to_first + component * to_component + plane * to_plane + row * to_row + column * to_column] =
      from[from_first + component * from_component + plane * from_plane + row * from_row +
           column * from_column];
}
TRIGA_KERNEL(grid_copy_double, copy_cell<double>);
TRIGA_KERNEL(grid_copy_float, copy_cell<float>);

}  // namespace triga::detail
