#pragma once

// A tile lists each state's choices from first_choice[state], and each choice's successors and probabilities
// from first_transition[choice]. The equations are in Puterman, Markov Decision Processes (1994), chapter 6.

#include "runtime/kernel/language.hpp"

namespace triga::mdp {

TRIGA_FUNCTION double sparse_expectation(TRIGA_GLOBAL const int* successor,
                                         TRIGA_GLOBAL const double* probability, TRIGA_GLOBAL const double* x,
                                         int first, int end) {
  double sum = 0;
  for (int transition = first; transition < end; ++transition) {
    sum = fma(probability[transition], x[successor[transition]], sum);
  }
  return sum;
}

/// The Bellman backup: y(s) = bonus + max over a of r(s, a) + discount * sum over t of P(t | s, a) x(t).
/// The first of the best choices becomes the policy.
TRIGA_FUNCTION void sparse_backup_state(int state, TRIGA_WRITE(double) y, TRIGA_WRITE(int) policy,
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
        sparse_expectation(successor, probability, x, first_transition[choice], first_transition[choice + 1]);
    const double value = fma(discount, expected, reward[choice]);
    best_choice = value > best ? choice : best_choice;
    best = value > best ? value : best;
  }
  y[state] = best + bonus;
  policy[state] = best_choice - first;
}
TRIGA_KERNEL(sparse_backup, sparse_backup_state, .flops_per_byte = 0.17);

/// One step under a fixed policy: y = keep x + scale P x + earn (r + bonus). The tile's own entries of x
/// begin at `own`.
TRIGA_FUNCTION void sparse_follow_state(int state, TRIGA_WRITE(double) y, TRIGA_READ(int) policy,
                                        TRIGA_READ(int) first_choice, TRIGA_READ(int) first_transition,
                                        TRIGA_READ(int) successor, TRIGA_READ(double) probability,
                                        TRIGA_READ(double) reward, TRIGA_READ(double) x, int states, int own,
                                        double keep, double scale, double earn, double bonus) {
  // The rows of a policy lie too irregularly for the processor to foresee.
  const int ahead = state < states - 16 ? state + 16 : state;
  const int coming = first_transition[first_choice[ahead] + policy[ahead]];
  TRIGA_PREFETCH(successor + coming);
  TRIGA_PREFETCH(successor + coming + 7);
  TRIGA_PREFETCH(probability + coming);
  TRIGA_PREFETCH(probability + coming + 7);
  const int choice = first_choice[state] + policy[state];
  const double expected =
      sparse_expectation(successor, probability, x, first_transition[choice], first_transition[choice + 1]);
  y[state] = fma(keep, x[own + state], fma(scale, expected, earn * reward[choice]) + earn * bonus);
}
TRIGA_KERNEL(sparse_follow, sparse_follow_state, .flops_per_byte = 0.04);

}  // namespace triga::mdp
