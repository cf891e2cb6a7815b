#pragma once

#include "runtime/kernel/language.hpp"

// Each of these is one block that eliminates the columns from `first` up to `end` of a square tile. Those
// have the updates of all earlier panels. A column gets those of its own panel only when its turn comes, so
// that the inner loops store nothing.
//
// The host cannot see a pivot that is not above `least`. The kernels note it and go on, within their arrays.
namespace triga::sparse {

enum { panel_width = 32, most_panel_threads = 256 };
/// The numbers in a block's memory.
enum { search_room = 2 * most_panel_threads, panel_room = search_room + panel_width * panel_width };
/// The entries of a tile's report. `report_failed` is the first bad pivot, counted from 1, or 0.
enum { report_smallest, report_negative, report_failed, report_eliminated, report_size };

struct PivotTally {
  double smallest;
  int negative, failed;
};

TRIGA_FUNCTION struct PivotTally no_pivots() {
  const struct PivotTally none = {1.7976931348623157e308, 0, 0};
  return none;
}

TRIGA_FUNCTION void tally_pivot(struct PivotTally* tally, int k, double magnitude, int is_negative,
                                double least) {
  if (magnitude > least) {
    tally->smallest = magnitude < tally->smallest ? magnitude : tally->smallest;
    tally->negative += is_negative;
  } else if (tally->failed == 0) {
    tally->failed = k + 1;
  }
}

/// The first panel begins the report.
TRIGA_FUNCTION void report_panel(Block block, TRIGA_GLOBAL double* report, struct PivotTally tally, int first,
                                 int end) {
  if (block.thread != 0) return;
  if (first == 0 || tally.smallest < report[report_smallest]) report[report_smallest] = tally.smallest;
  report[report_negative] = (first == 0 ? 0 : report[report_negative]) + tally.negative;
  if (first == 0 || report[report_failed] == 0) report[report_failed] = tally.failed;
  report[report_eliminated] = end;
}

struct Candidate {
  double magnitude;
  int row;
};

TRIGA_FUNCTION void consider(struct Candidate* best, double value, int row) {
  if (fabs(value) > best->magnitude) {
    best->magnitude = fabs(value);
    best->row = row;
  }
}

/// Of equal ones the first row wins, so the number of threads does not matter. It ends with a barrier.
TRIGA_FUNCTION struct Candidate best_of_block(Block block, struct Candidate own) {
  TRIGA_SHARED double* magnitudes = block.shared;
  TRIGA_SHARED double* rows = block.shared + most_panel_threads;
  const int mine = block.thread;
  magnitudes[mine] = own.magnitude;
  rows[mine] = own.row;
  block_barrier();
  for (int count = block.threads; count > 1; count = (count + 1) >> 1) {
    const int other = mine + ((count + 1) >> 1);
    if (other < count && (magnitudes[other] > magnitudes[mine] ||
                          (magnitudes[other] == magnitudes[mine] && rows[other] < rows[mine]))) {
      magnitudes[mine] = magnitudes[other];
      rows[mine] = rows[other];
    }
    block_barrier();
  }
  const struct Candidate best = {magnitudes[0], (int)rows[0]};
  block_barrier();
  return best;
}

TRIGA_FUNCTION void exchange_entries(TRIGA_GLOBAL double* x, int here, int there) {
  const double kept = x[here];
  x[here] = x[there];
  x[there] = kept;
}

TRIGA_FUNCTION void exchange_order(Block block, TRIGA_GLOBAL int* order, int here, int there) {
  if (block.thread != 0) return;
  const int kept = order[here];
  order[here] = order[there];
  order[there] = kept;
}

/// L L^T of the panel's leading square alone.
TRIGA_FUNCTION void cholesky_panel(Block block, TRIGA_UPDATE(double) a, int size, int first, int end,
                                   double least, TRIGA_UPDATE(double) report) {
  TRIGA_GLOBAL double* corner = a + first * (size + 1);
  TRIGA_SHARED double* l = block.shared;
  const int count = end - first;
  struct PivotTally tally = no_pivots();
  // Each thread keeps to its own rows, so it can read these without a barrier.
  TRIGA_FOR_THREADS(i, block, count) {
    for (int k = 0; k <= i; ++k) l[i + k * panel_width] = corner[i + k * size];
  }
  for (int k = 0; k < count; ++k) {
    TRIGA_SHARED double* column = l + k * panel_width;
    TRIGA_FOR_THREADS(i, block, count) {
      if (i < k) continue;
      double value = column[i];
      for (int m = 0; m < k; ++m) value = fma(-l[i + m * panel_width], l[k + m * panel_width], value);
      column[i] = value;
    }
    block_barrier();
    tally_pivot(&tally, first + k, column[k], 0, least);
    const double root = sqrt(column[k] > least ? column[k] : 1.0);
    TRIGA_FOR_THREADS(i, block, count) {
      if (i > k) column[i] /= root;
      if (i >= k) corner[i + k * size] = i == k ? root : column[i];
    }
    block_barrier();
  }
  report_panel(block, report, tally, first, end);
}
TRIGA_KERNEL(front_cholesky_panel, cholesky_panel);

/// Crout's LU with partial pivoting. It exchanges whole rows of the tile, and the entries of `order` with
/// them.
TRIGA_FUNCTION void lu_panel(Block block, TRIGA_UPDATE(double) a, int size, int first, int end, double least,
                             TRIGA_UPDATE(double) report, TRIGA_UPDATE(int) order) {
  TRIGA_GLOBAL double* panel = a + first * size;
  // The panel's part of U, row by row.
  TRIGA_SHARED double* u = block.shared + search_room;
  struct PivotTally tally = no_pivots();
  TRIGA_FOR_THREADS(i, block, first == 0 ? size : 0) order[i] = i;
  for (int k = first; k < end; ++k) {
    const int done = k - first;
    TRIGA_GLOBAL double* column = a + k * size;
    struct Candidate best = {0, k};
    for (int i = k + block.thread; i < size; i += block.threads) {
      double value = column[i];
      TRIGA_UNROLL
      for (int m = 0; m < done; ++m) value = fma(-panel[i + m * size], u[m * panel_width + done], value);
      column[i] = value;
      consider(&best, value, i);
    }
    best = best_of_block(block, best);
    // An exchange costs time, and gains little over a diagonal that is nearly as large.
    const int row = fabs(column[k]) >= 0.5 * best.magnitude ? k : best.row;
    const double pivot = column[row];
    tally_pivot(&tally, k, fabs(pivot), 0, least);
    block_barrier();
    TRIGA_FOR_THREADS(j, block, row != k ? size : 0) exchange_entries(a, k + j * size, row + j * size);
    if (row != k) exchange_order(block, order, k, row);
    block_barrier();
    const double inverse = fabs(pivot) > least ? 1 / pivot : 0;
    for (int i = k + 1 + block.thread; i < size; i += block.threads) column[i] *= inverse;
    for (int j = done + 1 + block.thread; j < end - first; j += block.threads) {
      double value = panel[k + j * size];
      TRIGA_UNROLL
      for (int m = 0; m < done; ++m) value = fma(-panel[k + m * size], u[m * panel_width + j], value);
      panel[k + j * size] = value;
      u[done * panel_width + j] = value;
    }
    block_barrier();
  }
  report_panel(block, report, tally, first, end);
}
TRIGA_KERNEL(front_lu_panel, lu_panel);

/// The work space of LDL^T has columns as tall as the tile: the panel's L D, its L, and two candidates. A
/// pair of pivots may reach one column beyond the panel. Columns that the panel does not use are 0.
enum {
  ldlt_width = panel_width + 1,
  ldlt_candidates = 2 * ldlt_width,
  ldlt_work_columns = ldlt_candidates + 2
};

/// Puts column j, from row k down and with the updates of `done` columns, into `target`. Returns its largest
/// entry off the diagonal.
TRIGA_FUNCTION struct Candidate update_candidate(Block block, TRIGA_GLOBAL const double* a, int size,
                                                 TRIGA_GLOBAL const double* work, int done, int k, int j,
                                                 TRIGA_GLOBAL double* target) {
  TRIGA_GLOBAL const double* l = work + ldlt_width * size;
  TRIGA_SHARED double* weights = block.shared + search_room;
  TRIGA_FOR_THREADS(m, block, done) weights[m] = work[j + m * size];
  block_barrier();
  struct Candidate best = {0, j};
  for (int i = k + block.thread; i < size; i += block.threads) {
    double value = a[i < j ? j + i * size : i + j * size];
    TRIGA_UNROLL
    for (int m = 0; m < done; ++m) value = fma(-l[i + m * size], weights[m], value);
    target[i] = value;
    if (i != j) consider(&best, value, i);
  }
  return best_of_block(block, best);
}

/// Exchanges the unknowns p <= q.
TRIGA_FUNCTION void exchange_unknowns(Block block, TRIGA_GLOBAL double* a, int size,
                                      TRIGA_GLOBAL double* work, TRIGA_GLOBAL int* order, int p, int q) {
  if (p == q) return;
  TRIGA_FOR_THREADS(i, block, size) {
    const int with_q = i == p ? q : i;
    if (i != q)
      exchange_entries(a, i < p ? p + i * size : i + p * size, with_q < q ? q + i * size : with_q + q * size);
  }
  TRIGA_FOR_THREADS(m, block, ldlt_work_columns) exchange_entries(work, p + m * size, q + m * size);
  exchange_order(block, order, p, q);
}

/// L D L^T with the bounded Bunch-Kaufman pivots of Ashcraft, Grimes and Lewis (SIAM J. Matrix Anal. Appl.
/// 20, 1998): no entry of L is above 1 / `threshold`, which is at most a half. `inverse` is as for
/// `eliminate_ldlt`. The rest of the tile is then to be updated by the product of L and L D in `work`.
TRIGA_FUNCTION void ldlt_panel(Block block, TRIGA_UPDATE(double) a, int size, int first, int end,
                               double least, TRIGA_UPDATE(double) report, TRIGA_UPDATE(int) order,
                               TRIGA_UPDATE(double) inverse, TRIGA_UPDATE(double) work, double threshold) {
  TRIGA_GLOBAL double* l = work + ldlt_width * size;
  struct PivotTally tally = no_pivots();
  int k = first == 0 ? 0 : (int)report[report_eliminated];
  TRIGA_FOR_THREADS(i, block, size) {
    if (first == 0) order[i] = i;
    work[i] = l[i] = work[i + panel_width * size] = l[i + panel_width * size] = 0;
  }
  block_barrier();
  while (k < end) {
    const int done = k - first;
    // Walks from a column to the row of its largest entry, until a diagonal will do or the entries stop
    // growing.
    int here = k;
    int before = k;
    int slot = 0;
    int width = 0;
    double coupling = 0;
    while (width == 0) {
      TRIGA_GLOBAL double* candidate = work + (ldlt_candidates + slot) * size;
      const struct Candidate best = update_candidate(block, a, size, work, done, k, here, candidate);
      if (!(fabs(candidate[here]) < threshold * best.magnitude)) {
        width = 1;
      } else if (!(best.magnitude > fabs(coupling))) {
        width = 2;
      } else {
        coupling = candidate[best.row];
        before = here;
        here = best.row;
        slot = 1 - slot;
      }
    }
    const int is_turned = width == 2 && before < here;
    const int p = is_turned ? before : here;
    const int q = is_turned ? here : before;
    TRIGA_GLOBAL const double* x = work + (ldlt_candidates + (slot ^ is_turned)) * size;
    TRIGA_GLOBAL const double* y = work + (ldlt_candidates + 1 - (slot ^ is_turned)) * size;
    block_barrier();
    exchange_unknowns(block, a, size, work, order, k, p);
    block_barrier();
    if (width == 2) exchange_unknowns(block, a, size, work, order, k + 1, q);
    block_barrier();

    // D^-1
    double top = 0;
    double off = 0;
    double bottom = 0;
    if (width == 1) {
      tally_pivot(&tally, k, fabs(x[k]), x[k] < 0, least);
      top = fabs(x[k]) > least ? 1 / x[k] : 0;
    } else {
      // The determinant over the coupling. The diagonal is small, so the eigenvalues differ in sign.
      const double reduced = x[k] / coupling * y[k + 1] - coupling;
      tally_pivot(&tally, k, fabs(coupling), 0, least);
      tally_pivot(&tally, k + 1, fabs(reduced), 1, least);
      top = y[k + 1] / coupling / reduced;
      off = -1 / reduced;
      bottom = x[k] / coupling / reduced;
    }
    for (int i = k + width + block.thread; i < size; i += block.threads) {
      const double own = x[i];
      const double other = width == 2 ? y[i] : 0;
      work[i + done * size] = own;
      a[i + k * size] = l[i + done * size] = fma(top, own, off * other);
      if (width == 1) continue;
      work[i + (done + 1) * size] = other;
      a[i + (k + 1) * size] = l[i + (done + 1) * size] = fma(off, own, bottom * other);
    }
    if (block.thread == 0) {
      inverse[2 * k] = top;
      inverse[2 * k + 1] = off;
    }
    if (block.thread == 0 && width == 2) {
      inverse[2 * k + 2] = bottom;
      inverse[2 * k + 3] = a[k + 1 + k * size] = 0;
    }
    k += width;
    block_barrier();
  }
  // A column beyond the panel that is eliminated already must get no update.
  TRIGA_FOR_THREADS(m, block, k > end ? ldlt_candidates : 0) work[end + m * size] = 0;
  report_panel(block, report, tally, first, k);
}
TRIGA_KERNEL(front_ldlt_panel, ldlt_panel);

}  // namespace triga::sparse
