#include "tests/apps/mdp/exact_solver.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace triga::mdp::testing {
namespace {

using Matrix = std::vector<Values>;
using Flags = std::vector<bool>;

Flags may_reach(const Matrix& chain, Flags targets) {
  for (std::size_t round = 0; round < chain.size(); ++round) {
    for (std::size_t from = 0; from < chain.size(); ++from) {
      for (std::size_t to = 0; to < chain.size(); ++to)
        targets[from] = targets[from] || (chain[from][to] > 0 && targets[to]);
    }
  }
  return targets;
}

/// Solves x = b + chain x. The matrix is an M-matrix, so it needs no pivoting.
Values solve_chain(Matrix chain, Values b) {
  for (std::size_t pivot = 0; pivot < chain.size(); ++pivot) {
    const long double leaving = 1 - chain[pivot][pivot];
    chain[pivot][pivot] = 0;
    for (long double& entry : chain[pivot]) entry /= leaving;
    b[pivot] /= leaving;
    for (std::size_t row = 0; row < chain.size(); ++row) {
      const long double share = std::exchange(chain[row][pivot], 0);
      for (std::size_t column = 0; column < chain.size(); ++column)
        chain[row][column] += share * chain[pivot][column];
      b[row] += share * b[pivot];
    }
  }
  return b;
}

/// No loop may have both gains and losses.
Values total_of_chain(Matrix chain, Values earned) {
  const std::size_t states = chain.size();
  std::vector<Flags> leads_to;
  for (std::size_t state = 0; state < states; ++state) {
    Flags alone(states);
    alone[state] = true;
    leads_to.push_back(may_reach(chain, alone));
  }
  const Flags may_stop = [&] {
    Flags stops;
    for (const Values& row : chain) stops.push_back(std::ranges::max(row) == 0);
    return may_reach(chain, stops);
  }();
  Values endless(states);
  for (std::size_t state = 0; state < states; ++state) {
    bool recurs = !may_stop[state];
    for (std::size_t other = 0; other < states; ++other)
      recurs = recurs && (!leads_to[other][state] || leads_to[state][other]);
    if (!recurs) continue;
    chain[state] = Values(states);
    for (std::size_t from = 0; earned[state] != 0 && from < states; ++from)
      endless[from] += leads_to[state][from] ? earned[state] * HUGE_VALL : 0;
  }
  Values values = solve_chain(chain, std::move(earned));
  std::ranges::transform(values, endless, values.begin(), std::plus{});
  return values;
}

}  // namespace

Values value_of_policy(const PlainModel& model, const std::vector<std::int32_t>& policy,
                       const Options& options, double missing) {
  const std::size_t states = model.rows.size();
  Matrix chain(states, Values(states));
  Values earned(states);
  for (std::size_t state = 0; state < states; ++state) {
    const Row& row = model.rows[state].at(policy[state]);
    for (std::size_t i = 0; i < row.successors.size(); ++i) {
      chain[state][row.successors[i]] += static_cast<long double>(options.discount) * row.probabilities[i];
    }
    earned[state] = options.objective == Objective::reach ? 0 : row.reward;
  }
  if (options.objective == Objective::reward) return solve_chain(chain, earned);

  Flags goal(states);
  for (const std::int32_t state : model.goal) {
    goal[state] = true;
    chain[state] = Values(states);
    earned[state] = options.objective == Objective::reach ? 1 : 0;
  }
  if (options.objective == Objective::total) return total_of_chain(chain, earned);
  Flags lost = may_reach(chain, goal);
  lost.flip();
  if (options.objective == Objective::until) lost = may_reach(chain, lost);
  for (std::size_t state = 0; state < states; ++state) {
    if (lost[state]) chain[state] = Values(states);
  }
  Values values = solve_chain(chain, earned);
  for (std::size_t state = 0; state < states; ++state) {
    if (lost[state] && options.objective == Objective::until) values[state] = missing;
  }
  return values;
}

Values optimal_values(const PlainModel& model, const Options& options, double missing) {
  std::vector<std::int32_t> policy(model.rows.size());
  Values best = value_of_policy(model, policy, options, missing);
  for (std::size_t state = 0; state < policy.size();) {
    if (++policy[state] == std::ssize(model.rows[state])) {
      policy[state++] = 0;
      continue;
    }
    state = 0;
    std::ranges::transform(
        best, value_of_policy(model, policy, options, missing), best.begin(),
        [&](long double a, long double b) { return options.minimize ? std::min(a, b) : std::max(a, b); });
  }
  return best;
}

}  // namespace triga::mdp::testing
