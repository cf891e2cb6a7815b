#pragma once

// A tile holds P[state, action, successor] and R[state, action]. These kernels compute what those of
// sparse_sweep.hpp do.

#include "runtime/kernel/language.hpp"

namespace triga::mdp {

/// A team takes `part_actions` of one state's actions, so that a tile of few states can still fill a GPU. The
/// results are [part, state] for the tile's `own_states`, and if there are several parts, `dense_choose`
/// follows.
TRIGA_FUNCTION void dense_backup_state(Team team, TRIGA_WRITE(double) y, TRIGA_WRITE(int) policy,
                                       TRIGA_READ(double) probability, TRIGA_READ(double) reward,
                                       TRIGA_READ(double) x, int states, int actions, int own_states,
                                       int part_actions, double discount, double bonus) {
  const int begin = team.item / own_states * part_actions;
  const int end = actions - begin < part_actions ? actions : begin + part_actions;
  double best = -INFINITY;
  int best_action = 0;
  for (int first = begin; first < end; first += team_rows) {
    const int choice = team.item % own_states * actions + first;
    const int rows = end - first < team_rows ? end - first : team_rows;
    double expected[team_rows] = {0};
    team_dots(team, probability + choice * states, rows, x, states, expected);
    for (int row = 0; row < rows; ++row) {
      const double value = fma(discount, expected[row], reward[choice + row]);
      best_action = value > best ? first + row : best_action;
      best = value > best ? value : best;
    }
  }
  if (team.lane != 0) return;
  y[team.item] = best + bonus;
  policy[team.item] = best_action;
}
TRIGA_KERNEL(dense_backup, dense_backup_state, .flops_per_byte = 0.25);

TRIGA_FUNCTION void dense_choose_state(int state, TRIGA_WRITE(double) y, TRIGA_WRITE(int) policy,
                                       TRIGA_READ(double) part_values, TRIGA_READ(int) part_policy,
                                       int own_states, int parts, double bonus) {
  double best = -INFINITY;
  int best_part = 0;
  for (int part = 0; part < parts; ++part) {
    const double value = part_values[part * own_states + state];
    best_part = value > best ? part : best_part;
    best = value > best ? value : best;
  }
  y[state] = best + bonus;
  policy[state] = part_policy[best_part * own_states + state];
}
TRIGA_KERNEL(dense_choose, dense_choose_state, .flops_per_byte = 0.1);

TRIGA_FUNCTION void dense_follow_state(Team team, TRIGA_WRITE(double) y, TRIGA_READ(int) policy,
                                       TRIGA_READ(double) probability, TRIGA_READ(double) reward,
                                       TRIGA_READ(double) x, int states, int actions, int own, double keep,
                                       double scale, double earn, double bonus) {
  const int choice = team.item * actions + policy[team.item];
  const int row = choice * states;
  const double expected = team_dot(team, probability + row, x, states);
  if (team.lane != 0) return;
  y[team.item] = fma(keep, x[own + team.item], fma(scale, expected, earn * reward[choice]) + earn * bonus);
}
TRIGA_KERNEL(dense_follow, dense_follow_state, .flops_per_byte = 0.06);

}  // namespace triga::mdp
