#include "apps/mdp/solve.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "apps/mdp/model_builder.hpp"
#include "runtime/error.hpp"
#include "runtime/support/numbers.hpp"
#include "tests/apps/mdp/exact_solver.hpp"

namespace triga::mdp::testing {
namespace {

/// What the reference itself may be off by, relative to a value.
constexpr long double reference_error = 1e-15L;

class Solving : public ::testing::Test {
 protected:
  /// With the vectors of all ranks joined.
  Solution solve_plain(const PlainModel& plain, const Options& options) {
    ModelBuilder builder(runtime_);
    const IndexRange share = builder.begin({.states = std::ssize(plain.rows)});
    for (std::int64_t state = share.begin; state < share.end; ++state) {
      for (const Row& row : plain.rows[state])
        builder.add_choice(state, {row.successors, row.probabilities, row.reward});
    }
    Solution solution = solve(runtime_, builder.finish({.labelled = plain.goal}), options);
    solution.values = runtime_.ranks().all_gather<double>(solution.values);
    solution.policy = runtime_.ranks().all_gather<std::int32_t>(solution.policy);
    return solution;
  }

  static void expect_within_bound(const Solution& solution, const Values& exact) {
    for (std::size_t state = 0; state < exact.size(); ++state) {
      if (solution.values[state] == exact[state]) continue;
      ASSERT_LE(std::abs(solution.values[state] - exact[state]),
                solution.error_bound + reference_error * std::abs(solution.values[state]))
          << "state " << state << " has " << solution.values[state] << ", not " << exact[state];
      if (std::isinf(solution.relative_error_bound)) continue;
      ASSERT_LE(
          std::abs(solution.values[state] - exact[state]),
          (solution.relative_error_bound + reference_error) * std::abs(exact[state]) +
              (solution.error_bound_near_zero > 1e-300 ? solution.error_bound_near_zero + reference_error
                                                       : 1e-300))
          << "state " << state << " has " << solution.values[state] << ", not " << exact[state];
    }
  }

  Solution expect_sound(const PlainModel& model, const Options& options, double missing = infinity) {
    Solution solution = solve_plain(model, options);
    EXPECT_TRUE(solution.converged) << solution.error_bound << ": " << solution.shortfall;
    expect_within_bound(solution, optimal_values(model, options, missing));
    SCOPED_TRACE("the value of the policy returned");
    expect_within_bound(solution, value_of_policy(model, solution.policy, options, missing));
    return solution;
  }

 private:
  Runtime runtime_{{.devices = {DeviceKind::cpu}, .cpus = 1}};
};

/// Short rows, many of them free, so that end components and ties abound. The probabilities are exact in
/// binary.
class RandomModels : public Solving {
 protected:
  void check(Objective objective, const std::vector<double>& rewards, double missing = infinity) {
    const char* wanted = std::getenv("TRIGA_TEST_CASES");
    for (int seed = 0; seed < (wanted != nullptr ? std::stoi(wanted) : 60) && !HasFailure(); ++seed) {
      SCOPED_TRACE("seed " + std::to_string(seed));
      random_.seed(seed);
      Options options{.objective = objective,
                      .discount = objective == Objective::reward ? pick({0.0, 0.5, 0.9, 0.99}) : 1,
                      .minimize = below(2) == 0,
                      .method = pick({Method::automatic, Method::value, Method::policy}),
                      .tolerance = pick({0.5, 1e-3, 1e-9})};
      if (seed % 2 == 1) options.relative_tolerance = pick({0.1, 1e-6});
      if (seed % 4 == 3) options.tolerance.reset();
      expect_sound(make_model(rewards), options, missing);
    }
  }

 private:
  int below(std::size_t bound) { return static_cast<int>(random_() % bound); }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  PlainModel make_model(const std::vector<double>& rewards) {
    const int states = 2 + below(6);
    PlainModel model{std::vector<std::vector<Row>>(states), {below(states)}};
    const int trap = below(states);
    for (int state = 0; state < states; ++state) {
      for (int choices = 1 + below(3); choices > 0; --choices) {
        Row row{.probabilities =
                    pick<std::vector<double>>({{1}, {1}, {0.5, 0.5}, {0.875, 0.125}, {0.25, 0.25, 0.5}}),
                .reward = rewards[below(rewards.size())]};
        if (below(40) == 0) row.probabilities.clear();
        while (row.successors.size() < row.probabilities.size())
          row.successors.push_back(state == trap ? trap : below(states));
        model.rows[state].push_back(row);
      }
    }
    return model;
  }

  std::mt19937 random_;
};

TEST_F(RandomModels, DiscountedValuesAndPolicyAreWithinTheBound) {
  check(Objective::reward, {0, 0, 1, -2, 3.5});
}

TEST_F(RandomModels, ProbabilitiesAndPolicyAreWithinTheBound) {
  check(Objective::reach, {0});
}

TEST_F(RandomModels, TotalRewardsAndPolicyAreWithinTheBound) {
  check(Objective::until, {0, 0, 0, 1, 2.5});
}

TEST_F(RandomModels, MissingTheGoalIsInfinitelyBadWhenStepsArePenalised) {
  check(Objective::until, {-1, -2.5}, -infinity);
}

TEST_F(RandomModels, TotalsOfRunsThatNeedNotEndAreWithinTheBound) {
  check(Objective::total, {0, 0, 0, 0, 0, 1, 2.5});
}

TEST_F(RandomModels, TinyValuesBesideLargeOnesKeepTheirDigits) {
  check(Objective::reward, {0, 0, 1e-60, 1e-12, 3});
  check(Objective::until, {0, 0, 1e-9, 3});
}

using HardModels = Solving;

PlainModel random_walk(int length) {
  PlainModel walk{.goal = {0, length}};
  for (int state = 0; state <= length; ++state) {
    walk.rows.push_back({{{std::max(state - 1, 0), std::min(state + 1, length)}, {0.5, 0.5}, 1}});
  }
  return walk;
}

TEST_F(HardModels, ALongRandomWalkTakesFarFewerSweepsThanSteps) {
  constexpr int length = 1000;
  const Solution solution = solve_plain(random_walk(length), {.objective = Objective::until});
  Values exact;
  for (int state = 0; state <= length; ++state) exact.push_back(state * (length - state));
  EXPECT_TRUE(solution.converged);
  expect_within_bound(solution, exact);
  // Value iteration takes about six million.
  EXPECT_LT(solution.sweeps, 100'000);
}

/// Haddad and Monmege (2014): the residual is tiny long before the values are near 1/2.
TEST_F(HardModels, ASmallResidualIsNotMistakenForConvergence) {
  constexpr int arm = 20;
  PlainModel model{.goal = {0}};
  for (int state = 0; state <= 2 * arm; ++state) {
    const int outward = state < arm ? state - 1 : state + 1;
    const bool is_end = state == 0 || state == 2 * arm;
    model.rows.push_back(
        {is_end ? Row{{state}, {1}} : Row{{outward, state == arm ? arm - 1 : arm}, {0.5, 0.5}}});
  }
  const Solution solution = solve_plain(model, {.objective = Objective::reach});
  EXPECT_TRUE(solution.converged);
  EXPECT_NEAR(solution.values[arm], 0.5, solution.error_bound);
}

TEST_F(HardModels, ALoopThatCostsNextToNothingIsLeftAtOnce) {
  const PlainModel model{{{{{1}, {1}, 1e-13}, {{2}, {1}, 5}}, {{{0}, {1}, 0}}, {{{2}, {1}, 0}}}, {2}};
  EXPECT_LT(expect_sound(model, {.objective = Objective::until, .minimize = true}).sweeps, 100'000);
}

TEST_F(HardModels, AnEndComponentWithManyExitsLeavesByTheBest) {
  constexpr int ring = 200;
  constexpr int best = 171;
  PlainModel model{.goal = {ring}};
  for (int state = 0; state < ring; ++state) {
    const double chance = state == best ? 0.75 : 0.5;
    model.rows.push_back({{{ring, ring + 1}, {chance, 1 - chance}}, {{(state + 1) % ring}, {1}}});
  }
  model.rows.push_back({{{ring}, {1}}});
  model.rows.push_back({{{ring + 1}, {1}}});
  const Solution solution = solve_plain(model, {.objective = Objective::reach});
  for (int state = 0; state < ring; ++state) {
    EXPECT_NEAR(solution.values[state], 0.75, solution.error_bound);
    EXPECT_EQ(solution.policy[state], state == best ? 0 : 1);
  }
}

TEST_F(HardModels, ValuesTooLargeForOnePassStillMeetTheTolerance) {
  const PlainModel model{{{{{1}, {1}, 1000}}, {{{0, 2}, {0.5, 0.5}, 0}}, {{{0}, {1}, 300}, {{2}, {1}, 100}}}};
  const Options options{.discount = 0.9999};
  const Solution solution = solve_plain(model, options);
  EXPECT_TRUE(solution.converged);
  // Here the reference's own rounding is amplified ten thousandfold.
  EXPECT_NEAR(solution.values[0], static_cast<double>(optimal_values(model, options, infinity)[0]),
              solution.error_bound + 1e-8);
}

TEST_F(HardModels, AHugeWallCostLeavesTheOtherValuesExact) {
  const PlainModel avoidable{{{{{1}, {1}, 1}, {{0}, {1}, 1e20}}, {{{0}, {1}, 2}}}};
  expect_sound(avoidable, {.discount = 0.9, .minimize = true});

  PlainModel walled_in = avoidable;
  walled_in.rows.push_back({{{2}, {1}, 1e20}});
  const Solution solution = solve_plain(walled_in, {.discount = 0.9, .minimize = true});
  EXPECT_TRUE(solution.converged);
  EXPECT_NEAR(solution.values[0], 2.8 / 0.19, 1e-6);
  EXPECT_NEAR(solution.values[2], 1e21, 1e21 * 1e-15);
  EXPECT_FALSE(solve_plain(walled_in, {.discount = 0.9, .minimize = true, .tolerance = 1e-6}).converged);

  walled_in.rows.back() = {{{2}, {1}, 1e100}};
  EXPECT_NEAR(expect_sound(walled_in, {.discount = 0.9, .minimize = true}).values[0], 2.8 / 0.19, 1e-6);
}

TEST_F(HardModels, AToleranceBelowDoublePrecisionEndsWithTheBestBoundThereIs) {
  for (const Options& options : {Options{.discount = 0.9, .tolerance = 1e-40},
                                 Options{.objective = Objective::until, .tolerance = 1e-40}}) {
    const Solution solution = solve_plain(random_walk(10), options);
    EXPECT_FALSE(solution.converged);
    EXPECT_LT(solution.error_bound, 1e-12);
    expect_within_bound(solution, optimal_values(random_walk(10), options, infinity));
  }
}

TEST_F(HardModels, APrizeAtTheGoalDoesNotMakeWanderingWorthInfinity) {
  const PlainModel model{
      {{{{0}, {1}, -1}, {{1}, {1}, -1}}, {{{0}, {1}, -1}, {{2}, {1}, 10}}, {{{2}, {1}, 0}}}, {2}};
  EXPECT_NEAR(expect_sound(model, {.objective = Objective::until}, -infinity).values[0], 9, 1e-6);
}

TEST_F(HardModels, TheGoalsOwnRewardChangesNothing) {
  const PlainModel model{{{{{0}, {1}, 0}, {{1}, {1}, -1}}, {{{1}, {1}, 1}}}, {1}};
  EXPECT_NEAR(solve_plain(model, {.objective = Objective::until}).values[0], -1, 1e-6);
}

/// If each round of the search for end components removed only the chain's ends, this would time out.
TEST_F(HardModels, ALongChainWhereEveryStateMayWaitIsAnalysedInOneGo) {
  constexpr int length = 100'000;
  PlainModel chain = random_walk(length);
  chain.goal = {length};
  chain.rows[0].clear();
  for (int state = 0; state <= length; ++state) chain.rows[state].push_back({{state}, {1}});
  EXPECT_EQ(solve_plain(chain, {.objective = Objective::reach, .max_iterations = 1}).iterations, 1);
}

TEST_F(HardModels, ALongHorizonIsAnAnswerWhateverItsRoundingBound) {
  const Solution solution = solve_plain({{{{{0}, {1}, 1e6}}}}, {.horizon = 2000});
  EXPECT_TRUE(solution.converged);
  EXPECT_EQ(solution.values[0], 2e9);
}

TEST_F(HardModels, LoopsThatGainAndLoopsThatLoseAreRefused) {
  const PlainModel model{{{{{0}, {1}, -1}, {{1}, {1}, 0}}, {{{1}, {1}, 1}, {{2}, {1}, 0}}, {{{2}, {1}, 0}}},
                         {2}};
  EXPECT_THROW(solve_plain(model, {.objective = Objective::until}), InputError);
}

TEST_F(HardModels, ValuesThatAreTrulyZeroTakeNoLongerThanTheOthers) {
  // State 0 waits for free, or pays to get to a smaller prize; state 1 can only wait.
  const PlainModel model{{{{{2}, {1}, -5}, {{0, 1}, {0.5, 0.5}, 0}}, {{{1}, {1}, 0}}, {{{1}, {1}, 3}}}};
  const Solution solution = expect_sound(model, {.discount = 0.999999});
  EXPECT_EQ(solution.values[0], 0);
  EXPECT_EQ(solution.values[1], 0);
  EXPECT_LT(solution.sweeps, 100);
}

TEST_F(HardModels, AValueThatCancelsIsExemptFromTheRelativeTolerance) {
  // State 0 may also wait, which is worth the same.
  const PlainModel model{{{{{1, 2}, {0.5, 0.5}, 0}, {{0}, {1}, 0}}, {{{1}, {1}, 1}}, {{{2}, {1}, -1}}}};
  const Solution solution = expect_sound(model, {.discount = 0.99});
  EXPECT_NEAR(solution.values[0], 0, 1e-15);
  EXPECT_LT(solution.sweeps, 10'000);
}

TEST_F(HardModels, ALoopWithGainsAndLossesHasATotalOnlyIfTheLossesPrevail) {
  const auto with_toll = [](double toll) {
    return PlainModel{{{{{1}, {1}, 1}}, {{{0}, {1}, -toll}, {{2}, {1}, 4}}, {{{2}, {1}, 0}}}};
  };
  EXPECT_NEAR(solve_plain(with_toll(2), {.objective = Objective::total}).values[0], 5, 1e-6);
  EXPECT_THROW(solve_plain(with_toll(0.5), {.objective = Objective::total}), InputError);
}

TEST_F(HardModels, ARiskOfLosingForEverBesideAChanceOfGainingForEverIsRefused) {
  const PlainModel model{{{{{1, 2}, {0.5, 0.5}, 0}}, {{{1}, {1}, 1}}, {{{2}, {1}, -1}}}};
  EXPECT_THROW(solve_plain(model, {.objective = Objective::total}), InputError);
}

TEST_F(HardModels, OverflowIsAnErrorAndNotAnAnswer) {
  EXPECT_THROW(solve_plain({{{{{0}, {1}, 1e308}}}}, {.horizon = 10}), Error);
}

}  // namespace
}  // namespace triga::mdp::testing
