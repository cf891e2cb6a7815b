#pragma once

// Interval iteration (Haddad and Monmege, Theor. Comput. Sci. 735, 2018): the backup is monotone, so it turns
// bounds on the optimal values into bounds again. The tiles are those of sparse_sweep.hpp.

#include "runtime/kernel/language.hpp"

namespace triga::mdp {

/// r + discount P x for one choice, moved by `slack` times the size of its terms, and by what may underflow.
TRIGA_FUNCTION double bound_on_choice(TRIGA_GLOBAL const int* successor,
                                      TRIGA_GLOBAL const double* probability, TRIGA_GLOBAL const double* x,
                                      int first, int end, double reward, double discount, double slack) {
  double sum = 0;
  double size = 0;
  for (int transition = first; transition < end; ++transition) {
    sum = fma(probability[transition], x[successor[transition]], sum);
    size = fma(probability[transition], fabs(x[successor[transition]]), size);
  }
  return fma(slack, fma(discount, size, fabs(reward)) + 0x1p-1010, fma(discount, sum, reward));
}

/// Narrows [lower, upper] wherever doubles can hold a narrower interval. A choice that raises the lower bound
/// becomes the policy. `slack` bounds a choice's relative rounding error, and the tile's own entries begin at
/// `own`.
TRIGA_FUNCTION void sparse_narrow_state(int state, TRIGA_WRITE(double) new_lower,
                                        TRIGA_WRITE(double) new_upper, TRIGA_UPDATE(int) policy,
                                        TRIGA_READ(int) first_choice, TRIGA_READ(int) first_transition,
                                        TRIGA_READ(int) successor, TRIGA_READ(double) probability,
                                        TRIGA_READ(double) reward, TRIGA_READ(double) lower,
                                        TRIGA_READ(double) upper, int own, double discount, double slack) {
  double low = lower[own + state];
  double high = upper[own + state];
  if (high - low > fma(0x1p-50, fabs(low), 0x1p-1020)) {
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
TRIGA_KERNEL(sparse_narrow, sparse_narrow_state, .flops_per_byte = 0.5);

}  // namespace triga::mdp
