#pragma once

// Products of compressed rows with a vector, by a block of threads (CSR-Stream; Greathouse and Daga, SC
// 2014). Neighbouring threads bring neighbouring entries, and the values of x that those name, into shared
// memory. Each row's terms are then added there in their order, so the bits are those of `row_product`.

#include "runtime/kernel/language.hpp"

namespace triga {

enum {
  /// The most that a block takes at a time.
  staged_rows = 256,
  /// The loads that a thread has under way at once.
  staged_loads = 3,
  staged_entries = staged_rows * staged_loads
};

/// What a block of one thread does instead.
TRIGA_FUNCTION double row_product(TRIGA_GLOBAL const int* columns, TRIGA_GLOBAL const double* values,
                                  TRIGA_GLOBAL const double* x, int first, int end) {
  double sum = 0;
  for (int entry = first; entry < end; ++entry) sum = fma(values[entry], x[columns[entry]], sum);
  return sum;
}

/// The parts of a block's 16 KiB. The entries of its rows are numbered from 0, one row after the other.
struct RowStage {
  /// Each row's product with x, and with |x| if `has_sizes`. They belong to the thread that
  /// `TRIGA_FOR_THREADS` gives the row.
  TRIGA_SHARED double* sums;
  TRIGA_SHARED double* sizes;
  /// Where each row ends in that numbering, and what to add to a number to get the entry in the matrix.
  TRIGA_SHARED int* ends;
  TRIGA_SHARED int* shifts;
  /// So many entries and values of x.
  int capacity;
  TRIGA_SHARED double* values;
  TRIGA_SHARED double* inputs;
  bool has_sizes;
};

TRIGA_FUNCTION struct RowStage row_stage_of(Block block, bool has_sizes) {
  TRIGA_SHARED int* ends = (TRIGA_SHARED int*)(block.shared + staged_rows);
  TRIGA_SHARED double* sizes = block.shared + 2 * staged_rows;
  TRIGA_SHARED double* values = has_sizes ? sizes + staged_rows : sizes;
  const int capacity = has_sizes ? staged_entries - staged_rows / 2 : staged_entries;
  const struct RowStage stage = {block.shared,      sizes,    ends, ends + staged_rows, capacity, values,
                                 values + capacity, has_sizes};
  return stage;
}

/// Spreads rows whose length is a power of two over the banks of shared memory.
TRIGA_FUNCTION int staged_slot(int entry) {
  return entry ^ ((entry >> 4) & 15);
}

/// Replaces the first `count` of the `ends` by their running sums, and returns the last.
TRIGA_FUNCTION int add_up_ends(Block block, struct RowStage stage, int count) {
  TRIGA_SHARED int* within = (TRIGA_SHARED int*)stage.values;
  block_barrier();
  TRIGA_FOR_THREADS(i, block, count) {
    int sum = 0;
    for (int before = i - i % 16; before <= i; ++before) sum += stage.ends[before];
    within[i] = sum;
  }
  block_barrier();
  TRIGA_FOR_THREADS(i, block, count) {
    int sum = within[i];
    for (int before = 15; before < i; before += 16) sum += within[before];
    stage.ends[i] = sum;
  }
  block_barrier();
  return stage.ends[count - 1];
}

TRIGA_FUNCTION int staged_row_of(struct RowStage stage, int rows, int entry) {
  int row = 0;
  for (int count = rows; count > 1; count -= count / 2) {
    row += stage.ends[row + count / 2 - 1] <= entry ? count / 2 : 0;
  }
  return row;
}

/// Brings in `count` entries from `begin` on. Unless the rows `are_apart`, they begin at `columns` and
/// `values`.
TRIGA_FUNCTION void stage_entries(Block block, struct RowStage stage, int rows, bool are_apart, int begin,
                                  int count, TRIGA_GLOBAL const int* columns,
                                  TRIGA_GLOBAL const double* values, TRIGA_GLOBAL const double* x) {
  for (int first = block.thread; first < count; first += staged_loads * block.threads) {
    int column[staged_loads] = {0};
    double value[staged_loads] = {0};
    double input[staged_loads] = {0};
    for (int load = 0; load < staged_loads; ++load) {
      if (first + load * block.threads >= count) continue;
      int entry = begin + first + load * block.threads;
      if (are_apart) entry += stage.shifts[staged_row_of(stage, rows, entry)];
      column[load] = columns[entry];
      value[load] = values[entry];
    }
    for (int load = 0; load < staged_loads; ++load) {
      if (first + load * block.threads < count) input[load] = x[column[load]];
    }
    for (int load = 0; load < staged_loads; ++load) {
      if (first + load * block.threads >= count) continue;
      const int slot = staged_slot(first + load * block.threads);
      stage.values[slot] = value[load];
      stage.inputs[slot] = input[load];
    }
  }
}

TRIGA_FUNCTION void multiply_staged(Block block, struct RowStage stage, int rows, bool are_apart, int entries,
                                    TRIGA_GLOBAL const int* columns, TRIGA_GLOBAL const double* values,
                                    TRIGA_GLOBAL const double* x) {
  TRIGA_FOR_THREADS(row, block, rows) {
    stage.sums[row] = 0;
    if (stage.has_sizes) stage.sizes[row] = 0;
  }
  for (int begin = 0; begin < entries;) {
    const int count = entries - begin < stage.capacity ? entries - begin : stage.capacity;
    stage_entries(block, stage, rows, are_apart, begin, count, columns, values, x);
    block_barrier();
    TRIGA_FOR_THREADS(row, block, rows) {
      const int first = row > 0 && stage.ends[row - 1] > begin ? stage.ends[row - 1] - begin : 0;
      const int end = stage.ends[row] - begin < count ? stage.ends[row] - begin : count;
      double sum = stage.sums[row];
      double size = stage.has_sizes ? stage.sizes[row] : 0;
      for (int entry = first; entry < end; ++entry) {
        const int slot = staged_slot(entry);
        sum = fma(stage.values[slot], stage.inputs[slot], sum);
        size = fma(stage.values[slot], fabs(stage.inputs[slot]), size);
      }
      stage.sums[row] = sum;
      if (stage.has_sizes) stage.sizes[row] = size;
    }
    block_barrier();
    begin += count;
  }
}

/// Sets the sums of the `rows` rows that follow one another from `starts[0]` on.
TRIGA_FUNCTION void multiply_run_of_rows(Block block, struct RowStage stage, int rows,
                                         TRIGA_GLOBAL const int* starts, TRIGA_GLOBAL const int* columns,
                                         TRIGA_GLOBAL const double* values, TRIGA_GLOBAL const double* x) {
  const int first = starts[0];
  const int entries = starts[rows] - first;
  TRIGA_FOR_THREADS(row, block, rows) stage.ends[row] = starts[row + 1] - first;
  multiply_staged(block, stage, rows, false, entries, columns + first, values + first, x);
}

/// Makes the matrix's entries from `first` to `end` the block's row `row`.
TRIGA_FUNCTION void pick_staged_row(struct RowStage stage, int row, int first, int end) {
  stage.ends[row] = end - first;
  stage.shifts[row] = end;
}

/// Sets the sums of the rows that were picked.
TRIGA_FUNCTION void multiply_picked_rows(Block block, struct RowStage stage, int rows,
                                         TRIGA_GLOBAL const int* columns, TRIGA_GLOBAL const double* values,
                                         TRIGA_GLOBAL const double* x) {
  const int entries = add_up_ends(block, stage, rows);
  TRIGA_FOR_THREADS(row, block, rows) stage.shifts[row] -= stage.ends[row];
  block_barrier();
  multiply_staged(block, stage, rows, true, entries, columns, values, x);
}

}  // namespace triga
