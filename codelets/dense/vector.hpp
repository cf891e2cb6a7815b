#pragma once

#include "runtime/kernel/language.hpp"

namespace triga::dense {

/// y = value
TRIGA_FUNCTION void fill_entry(int i, TRIGA_WRITE(double) y, double value) {
  y[i] = value;
}
TRIGA_KERNEL(vector_fill, fill_entry);

/// y = numbers scattered over [-1, 1), which depend only on the global index `first + i`.
TRIGA_FUNCTION void scatter_entry(int i, TRIGA_WRITE(double) y, int first) {
  const unsigned spread = ((unsigned)(first + i) + 1U) * 2654435761U;
  const unsigned mixed = (spread ^ (spread >> 15U)) * 2246822519U;
  y[i] = (double)(int)((mixed ^ (mixed >> 13U)) >> 1U) / 1073741824.0 - 1.0;
}
TRIGA_KERNEL(vector_scatter, scatter_entry, .flops_per_item = 8);

/// y = a x
TRIGA_FUNCTION void scale_entry(int i, TRIGA_WRITE(double) y, double a, TRIGA_READ(double) x) {
  y[i] = a * x[i];
}
TRIGA_KERNEL(vector_scale, scale_entry, .flops_per_item = 1);

/// y = y + value
TRIGA_FUNCTION void shift_entry(int i, TRIGA_UPDATE(double) y, double value) {
  y[i] += value;
}
TRIGA_KERNEL(vector_shift, shift_entry, .flops_per_item = 1);

/// y = y + a x
TRIGA_FUNCTION void add_entry(int i, TRIGA_UPDATE(double) y, double a, TRIGA_READ(double) x) {
  y[i] = fma(a, x[i], y[i]);
}
TRIGA_KERNEL(vector_add, add_entry, .flops_per_item = 2);

/// y = keep y + a x + b z
TRIGA_FUNCTION void combine_entry(int i, TRIGA_UPDATE(double) y, double keep, double a, TRIGA_READ(double) x,
                                  double b, TRIGA_READ(double) z) {
  y[i] = fma(a, x[i], fma(b, z[i], keep * y[i]));
}
TRIGA_KERNEL(vector_combine, combine_entry, .flops_per_item = 5);

/// For each block of the `size` entries: x . y and x . x
TRIGA_FUNCTION void dots_of_block(Team team, TRIGA_WRITE(double) partials, TRIGA_READ(double) x,
                                  TRIGA_READ(double) y, int size, int block_size) {
  const int first = team.item * block_size;
  const int count = size - first < block_size ? size - first : block_size;
  const double mixed = team_dot(team, x + first, y + first, count);
  const double square = team_dot(team, x + first, x + first, count);
  if (team.lane != 0) return;
  const int row = 2 * team.item;
  partials[row] = mixed;
  partials[row + 1] = square;
}
TRIGA_KERNEL(vector_dots, dots_of_block, .flops_per_byte = 0.25);

struct Comparison {
  double least;
  double greatest;
  double magnitude;
  double zero_if_finite;
};

TRIGA_FUNCTION struct Comparison merge_comparisons(struct Comparison a, struct Comparison b) {
  const struct Comparison both = {
      b.least < a.least ? b.least : a.least, b.greatest > a.greatest ? b.greatest : a.greatest,
      b.magnitude > a.magnitude ? b.magnitude : a.magnitude, a.zero_if_finite + b.zero_if_finite};
  return both;
}

/// For each block of the `size` entries: the least and the greatest of x - y, and the greatest of |x| and
/// |y|, which is NaN unless all are finite.
TRIGA_FUNCTION void compare_block(Block block, TRIGA_WRITE(double) partials, TRIGA_READ(double) x,
                                  TRIGA_READ(double) y, int size, int block_size) {
  const int first = block.item * block_size;
  struct Comparison found = {INFINITY, -INFINITY, 0, 0};
  TRIGA_FOR_THREADS(i, block, size - first < block_size ? size - first : block_size) {
    const double a = x[first + i];
    const double b = y[first + i];
    const struct Comparison entry = {a - b, a - b, fabs(a) > fabs(b) ? fabs(a) : fabs(b), 0 * (a - b)};
    found = merge_comparisons(found, entry);
  }
  TRIGA_SHARED struct Comparison* by_thread = (TRIGA_SHARED struct Comparison*)block.shared;
  for (int count = block.threads; count > 1;) {
    const int kept = (count + 1) / 2;
    if (block.thread >= kept && block.thread < count) by_thread[block.thread] = found;
    block_barrier();
    if (block.thread + kept < count) found = merge_comparisons(found, by_thread[block.thread + kept]);
    count = kept;
  }
  if (block.thread != 0) return;
  const int row = 3 * block.item;
  // Which of two zeros came first must not show.
  partials[row] = found.least + 0.0;
  partials[row + 1] = found.greatest + 0.0;
  partials[row + 2] = found.magnitude + found.zero_if_finite;
}
TRIGA_KERNEL(vector_compare, compare_block, .flops_per_byte = 0.5);

}  // namespace triga::dense
