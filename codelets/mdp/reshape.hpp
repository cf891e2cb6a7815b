#pragma once

// Rewards of the MDP whose optimal values are those of the given one less x:
//   shaped(s, a) = r(s, a) + discount * sum over t of P(t | s, a) x(t) - x(s)
// (potential-based shaping; Ng, Harada and Russell, ICML 1999). The terms nearly cancel, so they are added in
// twice the working precision (Dot2 of Ogita, Rump and Oishi, SIAM J. Sci. Comput. 26, 2005).

#include "runtime/kernel/language.hpp"

namespace triga::mdp {

/// The number high + low.
struct Wide {
  double high;
  double low;
};

TRIGA_FUNCTION struct Wide add_product(struct Wide sum, double a, double b) {
  const double product = a * b;
  const double high = sum.high + product;
  const double taken = high - sum.high;
  const double lost = (sum.high - (high - taken)) + (product - taken);
  const struct Wide result = {high, sum.low + (lost + fma(a, b, -product))};
  return result;
}

/// `expected` is divided by `total`, the row's sum: one that missed 1 by a rounding would leak that much on
/// each of very many steps.
TRIGA_FUNCTION double shaped_reward(double reward, double discount, struct Wide expected, struct Wide total,
                                    double own) {
  if (reward == -INFINITY) return reward;
  const double excess = (total.high - 1) + total.low;
  const struct Wide start = {reward, discount * fma(-excess, expected.high, expected.low)};
  const struct Wide sum = add_product(add_product(start, discount, expected.high), -1, own);
  return sum.high + sum.low;
}

TRIGA_FUNCTION void sparse_reshape_state(int state, TRIGA_WRITE(double) shaped, TRIGA_READ(int) first_choice,
                                         TRIGA_READ(int) first_transition, TRIGA_READ(int) successor,
                                         TRIGA_READ(double) probability, TRIGA_READ(double) reward,
                                         TRIGA_READ(double) x, int own, double discount) {
  for (int choice = first_choice[state]; choice < first_choice[state + 1]; ++choice) {
    struct Wide expected = {0, 0};
    struct Wide total = {0, 0};
    for (int transition = first_transition[choice]; transition < first_transition[choice + 1]; ++transition) {
      expected = add_product(expected, probability[transition], x[successor[transition]]);
      total = add_product(total, probability[transition], 1);
    }
    shaped[choice] = shaped_reward(reward[choice], discount, expected, total, x[own + state]);
  }
}
TRIGA_KERNEL(sparse_reshape, sparse_reshape_state, .flops_per_byte = 2);

TRIGA_FUNCTION void dense_reshape_choice(int choice, TRIGA_WRITE(double) shaped,
                                         TRIGA_READ(double) probability, TRIGA_READ(double) reward,
                                         TRIGA_READ(double) x, int states, int actions, int own,
                                         double discount) {
  struct Wide expected = {0, 0};
  struct Wide total = {0, 0};
  for (int successor = 0; successor < states; ++successor) {
    expected = add_product(expected, probability[choice * states + successor], x[successor]);
    total = add_product(total, probability[choice * states + successor], 1);
  }
  shaped[choice] = shaped_reward(reward[choice], discount, expected, total, x[own + choice / actions]);
}
TRIGA_KERNEL(dense_reshape, dense_reshape_choice, .flops_per_byte = 2.5);

}  // namespace triga::mdp
