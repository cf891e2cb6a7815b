#pragma once

#include "runtime/kernel/language.hpp"

namespace example {

/// The midpoint rule for the integral of 4 / (1 + x^2), over one block of `points` strips.
TRIGA_FUNCTION void integrate_block(int block, TRIGA_WRITE(double) sums, double start, double strip,
                                    int points) {
  double sum = 0;
  for (int point = 0; point < points; ++point) {
    const double x = (start + block * points + point + 0.5) * strip;
    sum += 4 / (1 + x * x);
  }
  sums[block] = sum * strip;
}
TRIGA_KERNEL(integrate, integrate_block, .flops_per_item = 8000);

}  // namespace example
