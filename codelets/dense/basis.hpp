#pragma once

#include "runtime/kernel/language.hpp"

// A panel holds several vectors of `size` entries, one after the other.
namespace triga::dense {

/// Vector `column` of the panel = x
TRIGA_FUNCTION void store_entry(int i, TRIGA_UPDATE(double) panel, int size, int column,
                                TRIGA_READ(double) x) {
  panel[column * size + i] = x[i];
}
TRIGA_KERNEL(basis_store, store_entry);

/// For each block, and in it each of the panel's first `columns` vectors: its product with x.
TRIGA_FUNCTION void project_block(Team team, TRIGA_WRITE(double) partials, TRIGA_READ(double) panel, int size,
                                  int columns, TRIGA_READ(double) x, int block_size) {
  const int first = team.item / columns * block_size;
  const int count = size - first < block_size ? size - first : block_size;
  const double dot = team_dot(team, panel + (team.item % columns * size + first), x + first, count);
  if (team.lane == 0) partials[team.item] = dot;
}
TRIGA_KERNEL(basis_project, project_block, .flops_per_byte = 0.25);

/// Adds up the partials of so many blocks in their order, into the sums from `first_sum` on.
TRIGA_FUNCTION void total_column(int column, TRIGA_UPDATE(double) sums, int first_sum,
                                 TRIGA_READ(double) partials, int blocks, int columns) {
  double sum = 0;
  TRIGA_UNROLL
  for (int block = 0; block < blocks; ++block) sum += partials[block * columns + column];
  sums[first_sum + column] = sum;
}
TRIGA_KERNEL(basis_total, total_column, .flops_per_byte = 0.125);

/// y += the panel's first `columns` vectors, times the weights from `first_weight` on, and `sign`, 1 or -1.
TRIGA_FUNCTION void expand_entry(int i, TRIGA_UPDATE(double) y, TRIGA_READ(double) panel, int size,
                                 int columns, double sign, TRIGA_READ(double) weights, int first_weight) {
  double sum = sign * y[i];
  for (int column = 0; column < columns; ++column) {
    sum = fma(weights[first_weight + column], panel[column * size + i], sum);
  }
  y[i] = sign * sum;
}
TRIGA_KERNEL(basis_expand, expand_entry, .flops_per_byte = 0.25);

}  // namespace triga::dense
