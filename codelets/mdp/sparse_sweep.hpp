#pragma once

// A tile lists each state's choices from first_choice[state], and each choice's successors and probabilities
// from first_transition[choice]. The equations are in Puterman, Markov Decision Processes (1994), chapter 6.
//
// A block takes the states from groups[block] on. It has at most `staged_rows` rows to add up, or one state.

#include "codelets/sparse/staged_rows.hpp"
#include "runtime/kernel/language.hpp"

namespace triga::mdp {

TRIGA_FUNCTION void back_up_alone(int state, TRIGA_WRITE(double) y, TRIGA_WRITE(int) policy,
                                  TRIGA_READ(int) first_choice, TRIGA_READ(int) first_transition,
                                  TRIGA_READ(int) successor, TRIGA_READ(double) probability,
                                  TRIGA_READ(double) reward, TRIGA_READ(double) x, double discount,
                                  double bonus) {
  const int first = first_choice[state];
  const int end = first_choice[state + 1];
  double best = -INFINITY;
  int best_choice = first;
  for (int choice = first; choice < end; ++choice) {
    // Misses on x use up the slots that the processor's own prefetcher would need.
    TRIGA_PREFETCH(probability + first_transition[choice] + 256);
    TRIGA_PREFETCH(successor + first_transition[choice] + 512);
    const double expected =
        row_product(successor, probability, x, first_transition[choice], first_transition[choice + 1]);
    const double value = fma(discount, expected, reward[choice]);
    best_choice = value > best ? choice : best_choice;
    best = value > best ? value : best;
  }
  y[state] = best + bonus;
  policy[state] = best_choice - first;
}

/// The Bellman backup: y(s) = bonus + max over a of r(s, a) + discount * sum over t of P(t | s, a) x(t).
/// The first of the best choices becomes the policy.
TRIGA_FUNCTION void sparse_backup_group(Block block, TRIGA_WRITE(double) y, TRIGA_WRITE(int) policy,
                                        TRIGA_READ(int) groups, TRIGA_READ(int) first_choice,
                                        TRIGA_READ(int) first_transition, TRIGA_READ(int) successor,
                                        TRIGA_READ(double) probability, TRIGA_READ(double) reward,
                                        TRIGA_READ(double) x, double discount, double bonus) {
  const int first_state = groups[block.item];
  const int end_state = groups[block.item + 1];
  if (block.threads == 1) {
    for (int state = first_state; state < end_state; ++state) {
      back_up_alone(state, y, policy, first_choice, first_transition, successor, probability, reward, x,
                    discount, bonus);
    }
    return;
  }
  const struct RowStage stage = row_stage_of(block, false);
  const int end_row = first_choice[end_state];
  // Only a state that has the block to itself carries these from one round to the next.
  double best = -INFINITY;
  int best_choice = 0;
  for (int first_row = first_choice[first_state]; first_row < end_row;) {
    const int rows = end_row - first_row < staged_rows ? end_row - first_row : staged_rows;
    multiply_run_of_rows(block, stage, rows, first_transition + first_row, successor, probability, x);
    TRIGA_FOR_THREADS(row, block, rows)
    stage.sums[row] = fma(discount, stage.sums[row], reward[first_row + row]);
    block_barrier();
    TRIGA_FOR_THREADS(i, block, end_state - first_state) {
      const int first = first_choice[first_state + i] - first_row;
      const int end = first_choice[first_state + i + 1] - first_row;
      if (first >= 0) {
        best = -INFINITY;
        best_choice = 0;
      }
      for (int row = first > 0 ? first : 0; row < end && row < rows; ++row) {
        best_choice = stage.sums[row] > best ? row - first : best_choice;
        best = stage.sums[row] > best ? stage.sums[row] : best;
      }
      y[first_state + i] = best + bonus;
      policy[first_state + i] = best_choice;
    }
    block_barrier();
    first_row += rows;
  }
}
TRIGA_KERNEL(sparse_backup, sparse_backup_group, .flops_per_byte = 0.17);

/// One step under a fixed policy: y = keep x + scale P x + earn (r + bonus). The tile's own entries of x
/// begin at `own`.
TRIGA_FUNCTION void sparse_follow_group(Block block, TRIGA_WRITE(double) y, TRIGA_READ(int) policy,
                                        TRIGA_READ(int) groups, TRIGA_READ(int) first_choice,
                                        TRIGA_READ(int) first_transition, TRIGA_READ(int) successor,
                                        TRIGA_READ(double) probability, TRIGA_READ(double) reward,
                                        TRIGA_READ(double) x, int states, int own, double keep, double scale,
                                        double earn, double bonus) {
  const int first_state = groups[block.item];
  const int end_state = groups[block.item + 1];
  if (block.threads == 1) {
    // The rows of a policy lie too irregularly for the processor to foresee.
    const int lead = end_state <= states - 16 ? 16 : 0;
    for (long state = first_state; state < end_state; ++state) {
      const int coming = first_transition[first_choice[state + lead] + policy[state + lead]];
      TRIGA_PREFETCH(successor + coming);
      TRIGA_PREFETCH(successor + coming + 7);
      TRIGA_PREFETCH(probability + coming);
      TRIGA_PREFETCH(probability + coming + 7);
      const int choice = first_choice[state] + policy[state];
      const double expected =
          row_product(successor, probability, x, first_transition[choice], first_transition[choice + 1]);
      y[state] = fma(keep, x[own + state], fma(scale, expected, earn * reward[choice]) + earn * bonus);
    }
    return;
  }
  const struct RowStage stage = row_stage_of(block, false);
  TRIGA_FOR_THREADS(row, block, end_state - first_state) {
    const int choice = first_choice[first_state + row] + policy[first_state + row];
    pick_staged_row(stage, row, first_transition[choice], first_transition[choice + 1]);
  }
  multiply_picked_rows(block, stage, end_state - first_state, successor, probability, x);
  TRIGA_FOR_THREADS(row, block, end_state - first_state) {
    const int state = first_state + row;
    const double earned = earn * reward[first_choice[state] + policy[state]];
    y[state] = fma(keep, x[own + state], fma(scale, stage.sums[row], earned) + earn * bonus);
  }
}
TRIGA_KERNEL(sparse_follow, sparse_follow_group, .flops_per_byte = 0.04);

}  // namespace triga::mdp
