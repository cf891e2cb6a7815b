#pragma once
#include "runtime/kernel/language.hpp"

/// A leapfrog step of the wave equation at a Courant number of 1/2. The next step replaces the last one.
TRIGA_FUNCTION void wave_cell(int item, TRIGA_UPDATE(double) other, TRIGA_READ(double) now, int first,
                              int columns, int stride) {
  const int cell = first + item / columns * stride + item % columns;
  const double around = (now[cell - 1] + now[cell + 1]) + (now[cell - stride] + now[cell + stride]);
  other[cell] = now[cell] + 0.25 * around - other[cell];
}
TRIGA_KERNEL(wave, wave_cell, .flops_per_item = 6);
