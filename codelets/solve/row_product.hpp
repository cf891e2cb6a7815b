#pragma once

#include "codelets/sparse/staged_rows.hpp"
#include "runtime/kernel/language.hpp"

// Products with a matrix in compressed rows. A block takes `staged_rows` of the `size` rows.
namespace triga::solve {

TRIGA_FUNCTION void multiply_block_of_rows(Block block, TRIGA_GLOBAL double* y, bool adds, double a, int size,
                                           TRIGA_READ(int) starts, TRIGA_READ(int) columns,
                                           TRIGA_READ(double) values, TRIGA_READ(double) x) {
  const int first = block.item * staged_rows;
  const int rows = size - first < staged_rows ? size - first : staged_rows;
  const struct RowStage stage = row_stage_of(block, false);
  if (block.threads > 1) multiply_run_of_rows(block, stage, rows, starts + first, columns, values, x);
  TRIGA_FOR_THREADS(i, block, rows) {
    const int row = first + i;
    const double sum =
        block.threads > 1 ? stage.sums[i] : row_product(columns, values, x, starts[row], starts[row + 1]);
    y[row] = adds ? fma(a, sum, y[row]) : sum;
  }
}

/// y = A x
TRIGA_FUNCTION void multiply_rows(Block block, TRIGA_WRITE(double) y, int size, TRIGA_READ(int) starts,
                                  TRIGA_READ(int) columns, TRIGA_READ(double) values, TRIGA_READ(double) x) {
  multiply_block_of_rows(block, y, false, 1, size, starts, columns, values, x);
}
TRIGA_KERNEL(rows_multiply, multiply_rows, .flops_per_byte = 0.15);

/// y = y + a A x
TRIGA_FUNCTION void accumulate_rows(Block block, TRIGA_UPDATE(double) y, int size, double a,
                                    TRIGA_READ(int) starts, TRIGA_READ(int) columns,
                                    TRIGA_READ(double) values, TRIGA_READ(double) x) {
  multiply_block_of_rows(block, y, true, a, size, starts, columns, values, x);
}
TRIGA_KERNEL(rows_accumulate, accumulate_rows, .flops_per_byte = 0.15);

}  // namespace triga::solve
