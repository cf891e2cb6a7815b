#pragma once

#include "runtime/kernel/language.hpp"

// Products with a matrix in compressed rows.
namespace triga::solve {

TRIGA_FUNCTION double row_times(int row, TRIGA_READ(int) starts, TRIGA_READ(int) columns,
                                TRIGA_READ(double) values, TRIGA_READ(double) x) {
  double sum = 0;
  for (int entry = starts[row]; entry < starts[row + 1]; ++entry)
    sum = fma(values[entry], x[columns[entry]], sum);
  return sum;
}

/// y = A x
TRIGA_FUNCTION void multiply_row(int row, TRIGA_WRITE(double) y, TRIGA_READ(int) starts,
                                 TRIGA_READ(int) columns, TRIGA_READ(double) values, TRIGA_READ(double) x) {
  y[row] = row_times(row, starts, columns, values, x);
}
TRIGA_KERNEL(rows_multiply, multiply_row, .flops_per_byte = 0.15);

/// y = y + a A x
TRIGA_FUNCTION void accumulate_row(int row, TRIGA_UPDATE(double) y, double a, TRIGA_READ(int) starts,
                                   TRIGA_READ(int) columns, TRIGA_READ(double) values, TRIGA_READ(double) x) {
  y[row] = fma(a, row_times(row, starts, columns, values, x), y[row]);
}
TRIGA_KERNEL(rows_accumulate, accumulate_row, .flops_per_byte = 0.15);

}  // namespace triga::solve
