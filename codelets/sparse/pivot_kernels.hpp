#pragma once

#include "runtime/kernel/language.hpp"

// These apply the pivots of a diagonal tile to the rows or the columns of another, with an item for each
// entry. That is entry `i / step % size` of its line.
namespace triga::sparse {

/// Copies the entries that `order` moves. Entry k comes from `order[k]` if it gathers, and goes there if it
/// scatters.
TRIGA_FUNCTION void move_entry(int i, TRIGA_UPDATE(double) y, TRIGA_READ(double) x, int step,
                               TRIGA_READ(int) order, int size, int gathers, int scatters) {
  const int k = i / step % size;
  const int shift = (order[k] - k) * step;
  if (shift != 0) y[i + scatters * shift] = x[i + gathers * shift];
}
TRIGA_KERNEL(front_move, move_entry);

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
