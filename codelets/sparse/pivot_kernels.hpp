#pragma once

#include "runtime/kernel/language.hpp"

// These apply the pivots of a diagonal tile to the rows or the columns of another. Entry k of a line is at
// `line * line_step + k * step`.
namespace triga::sparse {

/// Exchanges entries k and swaps[k] of one line, for k = 0, 1, ..., or from the last k down to undo that.
TRIGA_FUNCTION void swap_in_line(int line, TRIGA_UPDATE(double) x, int line_step, int step,
                                 TRIGA_READ(int) swaps, int size, int undoes) {
  for (int done = 0; done < size; ++done) {
    const int k = undoes != 0 ? size - 1 - done : done;
    if (swaps[k] == k) continue;
    const int here = line * line_step + k * step;
    const int there = line * line_step + swaps[k] * step;
    const double kept = x[here];
    x[here] = x[there];
    x[there] = kept;
  }
}
TRIGA_KERNEL(front_swap, swap_in_line);

/// y = D^-1 x for each line, with an item for each entry. D^-1 is symmetric and tridiagonal: `inverse` has
/// its diagonal entry and the one below that for each k in turn.
TRIGA_FUNCTION void divide_entry(int i, TRIGA_WRITE(double) y, TRIGA_READ(double) x, int step,
                                 TRIGA_READ(double) inverse, int size) {
  const int k = i / step % size;
  double value = inverse[2 * k] * x[i];
  if (k > 0) value = fma(inverse[2 * k - 1], x[i - step], value);
  if (k + 1 < size) value = fma(inverse[2 * k + 1], x[i + step], value);
  y[i] = value;
}
TRIGA_KERNEL(front_divide, divide_entry, .flops_per_item = 5);

}  // namespace triga::sparse
