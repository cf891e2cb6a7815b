#pragma once

#include "runtime/kernel/language.hpp"

namespace triga::detail {

TRIGA_GENERIC TRIGA_FUNCTION void clear_element(int item, TRIGA_WRITE(Real) elements) {
  elements[item] = 0;
}
TRIGA_KERNEL(grid_clear_double, clear_element<double>);
TRIGA_KERNEL(grid_clear_float, clear_element<float>);

/// The most cells that one team copies, and the most buffers of a launch: a tile and its neighbours.
enum { copied_piece = 256, copied_buffers = 27 };

/// Six numbers say where the cells of a box are in a buffer.
enum { side_buffer, side_first, side_component, side_plane, side_row, side_column };

/// A table has the number of boxes, and then these for each.
enum {
  box_first_piece,
  box_cells,
  box_planes,
  box_rows,
  box_columns,
  box_from,
  box_to = box_from + 6,
  box_numbers = box_to + 6
};

TRIGA_FUNCTION int element_in(TRIGA_GLOBAL const int* side, int component, int plane, int row, int column) {
  return side[side_first] + component * side[side_component] + plane * side[side_plane] +
         row * side[side_row] + column * side[side_column];
}

// NOLINTBEGIN(modernize-avoid-c-arrays)
/// Copies a piece of one of the table's boxes.
TRIGA_GENERIC TRIGA_FUNCTION void copy_piece(
    Team team, TRIGA_READ(int) table, TRIGA_UPDATE(Real) b0, TRIGA_UPDATE(Real) b1, TRIGA_UPDATE(Real) b2,
    TRIGA_UPDATE(Real) b3, TRIGA_UPDATE(Real) b4, TRIGA_UPDATE(Real) b5, TRIGA_UPDATE(Real) b6,
    TRIGA_UPDATE(Real) b7, TRIGA_UPDATE(Real) b8, TRIGA_UPDATE(Real) b9, TRIGA_UPDATE(Real) b10,
    TRIGA_UPDATE(Real) b11, TRIGA_UPDATE(Real) b12, TRIGA_UPDATE(Real) b13, TRIGA_UPDATE(Real) b14,
    TRIGA_UPDATE(Real) b15, TRIGA_UPDATE(Real) b16, TRIGA_UPDATE(Real) b17, TRIGA_UPDATE(Real) b18,
    TRIGA_UPDATE(Real) b19, TRIGA_UPDATE(Real) b20, TRIGA_UPDATE(Real) b21, TRIGA_UPDATE(Real) b22,
    TRIGA_UPDATE(Real) b23, TRIGA_UPDATE(Real) b24, TRIGA_UPDATE(Real) b25, TRIGA_UPDATE(Real) b26) {
  // OpenCL can only be handed buffers one by one.
  TRIGA_GLOBAL Real* const buffers[copied_buffers] = {b0,  b1,  b2,  b3,  b4,  b5,  b6,  b7,  b8,
                                                      b9,  b10, b11, b12, b13, b14, b15, b16, b17,
                                                      b18, b19, b20, b21, b22, b23, b24, b25, b26};
  int found = 0;
  for (int after = table[0]; after - found > 1;) {
    const int middle = (found + after) / 2;
    const bool is_reached = table[1 + middle * box_numbers + box_first_piece] <= team.item;
    found = is_reached ? middle : found;
    after = is_reached ? after : middle;
  }
  TRIGA_GLOBAL const int* box = table + 1 + found * box_numbers;
  TRIGA_GLOBAL const int* source = box + box_from;
  TRIGA_GLOBAL const int* target = box + box_to;
  TRIGA_GLOBAL Real* from = buffers[0];
  TRIGA_GLOBAL Real* to = buffers[0];
  TRIGA_FOR_EACH (buffer, copied_buffers) {
    from = source[side_buffer] == buffer ? buffers[buffer] : from;
    to = target[side_buffer] == buffer ? buffers[buffer] : to;
  }
  const int first = (team.item - box[box_first_piece]) * copied_piece;
  const int count = box[box_cells] - first < copied_piece ? box[box_cells] - first : copied_piece;
  for (int index = team.lane; index < count; index += team_lanes / own_lanes) {
    const int lines = (first + index) / box[box_columns];
    const int sheets = lines / box[box_rows];
    const int component = sheets / box[box_planes];
    const int plane = sheets - component * box[box_planes];
    const int row = lines - sheets * box[box_rows];
    const int column = first + index - lines * box[box_columns];
    to[element_in(target, component, plane, row, column)] =
        from[element_in(source, component, plane, row, column)];
  }
}
// NOLINTEND(modernize-avoid-c-arrays)
TRIGA_KERNEL(grid_copy_double, copy_piece<double>);
TRIGA_KERNEL(grid_copy_float, copy_piece<float>);

}  // namespace triga::detail
