#pragma once

// Interval iteration (Haddad and Monmege, Theor. Comput. Sci. 735, 2018): the backup is monotone, so it turns
// bounds on the optimal values into bounds again. Tiles and groups are those of sparse_sweep.hpp.

#include "codelets/sparse/staged_rows.hpp"
#include "runtime/kernel/language.hpp"

namespace triga::mdp {

/// r + discount P x for one choice, moved by `slack` times the size of its terms, and by what may underflow.
TRIGA_FUNCTION double bound_from_sums(double sum, double size, double reward, double discount, double slack) {
  return fma(slack, fma(discount, size, fabs(reward)) + 0x1p-1010, fma(discount, sum, reward));
}

TRIGA_FUNCTION bool can_narrow(double low, double high) {
  return high - low > fma(0x1p-50, fabs(low), 0x1p-1020);
}

TRIGA_FUNCTION double bound_on_choice(TRIGA_GLOBAL const int* successor,
                                      TRIGA_GLOBAL const double* probability, TRIGA_GLOBAL const double* x,
                                      int first, int end, double reward, double discount, double slack) {
  double sum = 0;
  double size = 0;
  for (int transition = first; transition < end; ++transition) {
    sum = fma(probability[transition], x[successor[transition]], sum);
    size = fma(probability[transition], fabs(x[successor[transition]]), size);
  }
  return bound_from_sums(sum, size, reward, discount, slack);
}

TRIGA_FUNCTION void narrow_alone(int state, TRIGA_WRITE(double) new_lower, TRIGA_WRITE(double) new_upper,
                                 TRIGA_UPDATE(int) policy, TRIGA_READ(int) first_choice,
                                 TRIGA_READ(int) first_transition, TRIGA_READ(int) successor,
                                 TRIGA_READ(double) probability, TRIGA_READ(double) reward,
                                 TRIGA_READ(double) lower, TRIGA_READ(double) upper, int own, double discount,
                                 double slack) {
  double low = lower[own + state];
  double high = upper[own + state];
  if (can_narrow(low, high)) {
    double highest = -INFINITY;
    for (int choice = first_choice[state]; choice < first_choice[state + 1]; ++choice) {
      if (reward[choice] == -INFINITY) continue;
      const int first = first_transition[choice];
      const int end = first_transition[choice + 1];
      const double below =
          bound_on_choice(successor, probability, lower, first, end, reward[choice], discount, -slack);
      const double above =
          bound_on_choice(successor, probability, upper, first, end, reward[choice], discount, slack);
      if (below > low) {
        low = below;
        policy[state] = choice - first_choice[state];
      }
      highest = above > highest ? above : highest;
    }
    high = highest < high ? highest : high;
  }
  new_lower[state] = low;
  new_upper[state] = high;
}

/// Leaves the bound on each of a run of choices in the stage's sums, for all threads to read.
TRIGA_FUNCTION void stage_bounds(Block block, struct RowStage stage, int rows,
                                 TRIGA_GLOBAL const int* first_transition, TRIGA_GLOBAL const int* successor,
                                 TRIGA_GLOBAL const double* probability, TRIGA_GLOBAL const double* reward,
                                 TRIGA_GLOBAL const double* x, double discount, double slack) {
  block_barrier();
  multiply_run_of_rows(block, stage, rows, first_transition, successor, probability, x);
  TRIGA_FOR_THREADS(row, block, rows) {
    const double earned = reward[row];
    stage.sums[row] = earned == -INFINITY
                          ? earned
                          : bound_from_sums(stage.sums[row], stage.sizes[row], earned, discount, slack);
  }
  block_barrier();
}

/// Narrows [lower, upper] wherever doubles can hold a narrower interval. A choice that raises the lower bound
/// becomes the policy. `slack` bounds a choice's relative rounding error, and the tile's own entries begin at
/// `own`.
TRIGA_FUNCTION void sparse_narrow_group(Block block, TRIGA_WRITE(double) new_lower,
                                        TRIGA_WRITE(double) new_upper, TRIGA_UPDATE(int) policy,
                                        TRIGA_READ(int) groups, TRIGA_READ(int) first_choice,
                                        TRIGA_READ(int) first_transition, TRIGA_READ(int) successor,
                                        TRIGA_READ(double) probability, TRIGA_READ(double) reward,
                                        TRIGA_READ(double) lower, TRIGA_READ(double) upper, int own,
                                        double discount, double slack) {
  const int first_state = groups[block.item];
  const int states = groups[block.item + 1] - first_state;
  if (block.threads == 1) {
    for (int state = first_state; state < first_state + states; ++state) {
      narrow_alone(state, new_lower, new_upper, policy, first_choice, first_transition, successor,
                   probability, reward, lower, upper, own, discount, slack);
    }
    return;
  }
  const struct RowStage stage = row_stage_of(block, true);
  TRIGA_SHARED int* is_open = stage.shifts;
  TRIGA_FOR_THREADS(i, block, states) {
    const double low = lower[own + first_state + i];
    const double high = upper[own + first_state + i];
    new_lower[first_state + i] = low;
    new_upper[first_state + i] = high;
    stage.ends[i] = is_open[i] = can_narrow(low, high) ? 1 : 0;
  }
  if (add_up_ends(block, stage, states) == 0) return;

  const int end_row = first_choice[first_state + states];
  // Only a state that has the block to itself carries this from one round to the next.
  double highest = -INFINITY;
  for (int first_row = first_choice[first_state]; first_row < end_row;) {
    const int rows = end_row - first_row < staged_rows ? end_row - first_row : staged_rows;
    stage_bounds(block, stage, rows, first_transition + first_row, successor, probability, reward + first_row,
                 lower, discount, -slack);
    TRIGA_FOR_THREADS(i, block, states) {
      if (is_open[i] == 0) continue;
      const int state = first_state + i;
      const int first = first_choice[state] - first_row;
      const int end = first_choice[state + 1] - first_row;
      double low = new_lower[state];
      int raising = -1;
      for (int row = first > 0 ? first : 0; row < end && row < rows; ++row) {
        raising = stage.sums[row] > low ? row - first : raising;
        low = stage.sums[row] > low ? stage.sums[row] : low;
      }
      new_lower[state] = low;
      if (raising >= 0) policy[state] = raising;
    }
    stage_bounds(block, stage, rows, first_transition + first_row, successor, probability, reward + first_row,
                 upper, discount, slack);
    TRIGA_FOR_THREADS(i, block, states) {
      if (is_open[i] == 0) continue;
      const int state = first_state + i;
      const int first = first_choice[state] - first_row;
      const int end = first_choice[state + 1] - first_row;
      if (first >= 0) highest = -INFINITY;
      for (int row = first > 0 ? first : 0; row < end && row < rows; ++row)
        highest = stage.sums[row] > highest ? stage.sums[row] : highest;
      if (end <= rows && highest < upper[own + state]) new_upper[state] = highest;
    }
    first_row += rows;
  }
}
TRIGA_KERNEL(sparse_narrow, sparse_narrow_group, .flops_per_byte = 0.5);

}  // namespace triga::mdp
