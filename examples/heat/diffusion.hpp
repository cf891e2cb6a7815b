#pragma once

#include "runtime/kernel/language.hpp"

namespace example {

/// One explicit step of the heat equation, at its longest: a cell becomes the mean of its four neighbours.
TRIGA_FUNCTION void diffuse_cell(int item, TRIGA_UPDATE(double) next, TRIGA_READ(double) now, int first,
                                 int columns, int row_stride) {
  const int cell = first + item / columns * row_stride + item % columns;
  next[cell] = 0.25 * ((now[cell - 1] + now[cell + 1]) + (now[cell - row_stride] + now[cell + row_stride]));
}
TRIGA_KERNEL(diffuse, diffuse_cell, .flops_per_item = 4);

}  // namespace example
