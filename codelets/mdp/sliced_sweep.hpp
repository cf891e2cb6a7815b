#pragma once

// The sweeps of sparse_sweep.hpp on a padded copy of the rows, which short rows need to fill vector registers
// and to spare the branch predictor (sliced ELLPACK; Monakov, Lokhmotov and Avetisyan, HiPEAC 2010). A team
// takes a slice of 32 states. Its rewards are [choice][lane] from first_reward[slice], and its successors and
// probabilities are [choice][position][lane] from first_entry[slice]. Padding adds exact zeros, so the bits
// are those of the unpadded sweeps.

#include "runtime/kernel/language.hpp"

namespace triga::mdp {

/// Copies every choice of the `states`, or only the policy's if `only_policy` is not 0.
TRIGA_FUNCTION void sliced_pack_slice(Team team, TRIGA_WRITE(int) sliced_successor,
                                      TRIGA_WRITE(double) sliced_probability,
                                      TRIGA_WRITE(double) sliced_reward, TRIGA_READ(int) first_reward,
                                      TRIGA_READ(int) first_entry, TRIGA_READ(int) policy,
                                      TRIGA_READ(int) first_choice, TRIGA_READ(int) first_transition,
                                      TRIGA_READ(int) successor, TRIGA_READ(double) probability,
                                      TRIGA_READ(double) reward, int states, int only_policy) {
  const int rewards = first_reward[team.item + 1] - first_reward[team.item];
  const int width = (first_entry[team.item + 1] - first_entry[team.item]) / rewards;
  // On a GPU a few neighbours share a row, so that they both read and write whole sectors.
  const int sharers = own_lanes > 1 || width < 2 ? 1 : width < 4 ? 2 : width < 8 ? 4 : 8;
  const int step = team_lanes / own_lanes / sharers;
  const int first_position = team.lane % sharers;
  for (int lane = team.lane / sharers; lane < team_lanes; lane += step) {
    const int state = team.item * team_lanes + lane;
    const int end = state < states ? first_choice[state + 1] : 0;
    int choice = state < states ? first_choice[state] + (only_policy != 0 ? policy[state] : 0) : 0;
    for (int row = 0; row < rewards; row += team_lanes, ++choice) {
      const int first = choice < end ? first_transition[choice] : 0;
      const int length = choice < end ? first_transition[choice + 1] - first : 0;
      if (first_position == 0)
        sliced_reward[first_reward[team.item] + row + lane] = choice < end ? reward[choice] : -INFINITY;
      const int start = first_entry[team.item] + row * width + lane;
      for (int position = first_position; position < width; position += sharers) {
        const int entry = start + position * team_lanes;
        sliced_successor[entry] = position < length ? successor[first + position] : 0;
        sliced_probability[entry] = position < length ? probability[first + position] : 0;
      }
    }
  }
}
TRIGA_KERNEL(sliced_pack, sliced_pack_slice);

/// The expectations of x over one row for each of this thread's lanes.
TRIGA_FUNCTION void sliced_expectations(double* sums, TRIGA_GLOBAL const int* successor,
                                        TRIGA_GLOBAL const double* probability, TRIGA_GLOBAL const double* x,
                                        int width) {
  TRIGA_FOR_OWN_LANES (i) sums[i] = 0;
  for (int position = 0; position < width; ++position, successor += team_lanes, probability += team_lanes) {
    TRIGA_FOR_OWN_LANES (i) sums[i] = fma(probability[i], x[successor[i]], sums[i]);
  }
}

TRIGA_FUNCTION void sliced_backup_slice(Team team, TRIGA_WRITE(double) y, TRIGA_WRITE(int) policy,
                                        TRIGA_READ(int) first_reward, TRIGA_READ(int) first_entry,
                                        TRIGA_READ(int) successor, TRIGA_READ(double) probability,
                                        TRIGA_READ(double) reward, TRIGA_READ(double) x, int states,
                                        double discount, double bonus) {
  const int rewards = first_reward[team.item + 1] - first_reward[team.item];
  const int width = (first_entry[team.item + 1] - first_entry[team.item]) / rewards;
  double best[own_lanes];
  // Kept as doubles, so that one comparison selects both.
  double best_choice[own_lanes];
  double expected[own_lanes];
  TRIGA_FOR_OWN_LANES (i) {
    best[i] = -INFINITY;
    best_choice[i] = 0;
  }
  double choice = 0;
  for (int row = 0; row < rewards; row += team_lanes, choice += 1) {
    const int entry = first_entry[team.item] + row * width + team.lane;
    TRIGA_GLOBAL const double* earned = reward + (first_reward[team.item] + row + team.lane);
    sliced_expectations(expected, successor + entry, probability + entry, x, width);
    TRIGA_FOR_OWN_LANES (i) {
      const double value = fma(discount, expected[i], earned[i]);
      const double before = best[i];
      // Written as a maximum, because a conditional store is vectorised badly.
      const double better = value > before ? choice : 0;
      best_choice[i] = better > best_choice[i] ? better : best_choice[i];
      best[i] = value > before ? value : before;
    }
  }
  const int first = team.item * team_lanes + team.lane;
  const int count = states - first < own_lanes ? states - first : own_lanes;
  for (int i = 0; i < count; ++i) y[first + i] = best[i] + bonus;
  for (int i = 0; i < count; ++i) policy[first + i] = (int)best_choice[i];
}
TRIGA_KERNEL(sliced_backup, sliced_backup_slice, .flops_per_byte = 0.17);

/// For slices that hold one choice of each state.
TRIGA_FUNCTION void sliced_follow_slice(Team team, TRIGA_WRITE(double) y, TRIGA_READ(int) first_entry,
                                        TRIGA_READ(int) successor, TRIGA_READ(double) probability,
                                        TRIGA_READ(double) reward, TRIGA_READ(double) x, int states, int own,
                                        double keep, double scale, double earn, double bonus) {
  const int entry = first_entry[team.item] + team.lane;
  const int width = (first_entry[team.item + 1] - first_entry[team.item]) / team_lanes;
  double expected[own_lanes];
  sliced_expectations(expected, successor + entry, probability + entry, x, width);
  const int first = team.item * team_lanes + team.lane;
  const int count = states - first < own_lanes ? states - first : own_lanes;
  for (int i = 0; i < count; ++i) {
    y[first + i] =
        fma(keep, x[own + first + i], fma(scale, expected[i], earn * reward[first + i]) + earn * bonus);
  }
}
TRIGA_KERNEL(sliced_follow, sliced_follow_slice, .flops_per_byte = 0.17);

}  // namespace triga::mdp
