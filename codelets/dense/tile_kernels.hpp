#pragma once

#include "runtime/kernel/language.hpp"

// Tiles lie column by column, without gaps.
namespace triga::dense {

/// Extend-add (Duff and Reid, ACM TOMS 9, 1983) for the part of a source tile that falls into one target
/// tile: target(row_map[i] - row_origin, column_map[j] - column_origin) += source(i, j). There is an item for
/// each of its columns. The maps are read from `first_row` and `first_column` on, the part starts at
/// `source_offset`, and no two of its entries go to the same place.
TRIGA_FUNCTION void extend_add_column(Team team, TRIGA_UPDATE(double) target, int target_rows,
                                      TRIGA_READ(double) source, int source_rows, int source_offset, int rows,
                                      TRIGA_READ(int) row_map, int first_row, int row_origin,
                                      TRIGA_READ(int) column_map, int first_column, int column_origin) {
  const int to = (column_map[first_column + team.item] - column_origin) * target_rows - row_origin;
  const int from = source_offset + team.item * source_rows;
  for (int start = team.lane; start < rows; start += team_lanes) {
    const int count = rows - start < own_lanes ? rows - start : own_lanes;
    for (int i = start; i < start + count; ++i) target[to + row_map[first_row + i]] += source[from + i];
  }
}
TRIGA_KERNEL(tile_extend_add, extend_add_column, .flops_per_byte = 0.05);

/// x = a x
TRIGA_FUNCTION void rescale_entry(int i, TRIGA_UPDATE(double) x, double a) {
  x[i] *= a;
}
TRIGA_KERNEL(tile_rescale, rescale_entry, .flops_per_item = 1);

/// Solves M x = b in place for one line of a tile, by substitution. Entry k of x is at `line * line_step +
/// k * step`, and M(i, k) at `i * row_step + k * column_step`.
TRIGA_FUNCTION void substitute_line(int line, TRIGA_UPDATE(double) x, int line_step, int step,
                                    TRIGA_READ(double) triangle, int size, int row_step, int column_step,
                                    int is_lower, int is_unit) {
  const int origin = line * line_step;
  for (int done = 0; done < size; ++done) {
    const int i = is_lower != 0 ? done : size - 1 - done;
    const int first = is_lower != 0 ? 0 : i + 1;
    double value = x[origin + i * step];
    for (int k = first; k < first + done; ++k)
      value = fma(-triangle[i * row_step + k * column_step], x[origin + k * step], value);
    x[origin + i * step] = is_unit != 0 ? value : value / triangle[i * (row_step + column_step)];
  }
}
TRIGA_KERNEL(tile_substitute, substitute_line, .flops_per_byte = 16);

}  // namespace triga::dense
