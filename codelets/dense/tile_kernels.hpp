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

/// The largest triangle that `tile_substitute` takes, and the lines that each of its blocks solves.
enum { most_substituted = 32, lines_per_block = 32 };
/// The numbers in a block's memory: a packed triangle, and lines whose padding keeps them in different banks.
enum {
  packed_triangle_size = most_substituted * (most_substituted + 1) / 2,
  substitution_room = packed_triangle_size + most_substituted * (lines_per_block + 1)
};

/// Solves M x = b in place for some of `lines` lines, where M is lower triangular. Entry k of a line is at
/// `origin + line * line_step + k * step`, and M(i, k) at `corner + i * row_step + k * column_step`. Negative
/// steps give an upper triangle.
TRIGA_FUNCTION void substitute_lines(Block block, TRIGA_UPDATE(double) x, int origin, int lines,
                                     int line_step, int step, TRIGA_READ(double) triangle, int corner,
                                     int size, int row_step, int column_step, int is_unit) {
  TRIGA_SHARED double* packed = block.shared;
  TRIGA_SHARED double* staged = block.shared + packed_triangle_size;
  const int pitch = lines_per_block + 1;
  const int first = origin + block.item * lines_per_block * line_step;
  const int left = lines - block.item * lines_per_block;
  const int count = left < lines_per_block ? left : lines_per_block;
  // Threads run along whichever index is contiguous in memory.
  const int runs_down = row_step == 1 || row_step == -1;
  TRIGA_FOR_THREADS(at, block, size * most_substituted) {
    const int i = runs_down ? at % most_substituted : at / most_substituted;
    const int k = runs_down ? at / most_substituted : at % most_substituted;
    if (i < size && k <= i - is_unit)
      packed[i * (i + 1) / 2 + k] = triangle[corner + i * row_step + k * column_step];
  }
  const int run = line_step == 1 ? count : size;
  TRIGA_FOR_THREADS(at, block, size * count) {
    const int line = line_step == 1 ? at % run : at / run;
    const int k = line_step == 1 ? at / run : at % run;
    staged[k * pitch + line] = x[first + line * line_step + k * step];
  }
  block_barrier();
  TRIGA_FOR_THREADS(line, block, count) {
    for (int i = 0; i < size; ++i) {
      TRIGA_SHARED const double* row = packed + i * (i + 1) / 2;
      double value = staged[i * pitch + line];
      for (int k = 0; k < i; ++k) value = fma(-row[k], staged[k * pitch + line], value);
      staged[i * pitch + line] = is_unit != 0 ? value : value / row[i];
    }
  }
  block_barrier();
  TRIGA_FOR_THREADS(at, block, size * count) {
    const int line = line_step == 1 ? at % run : at / run;
    const int k = line_step == 1 ? at / run : at % run;
    x[first + line * line_step + k * step] = staged[k * pitch + line];
  }
}
TRIGA_KERNEL(tile_substitute, substitute_lines, .flops_per_byte = 2);

}  // namespace triga::dense
