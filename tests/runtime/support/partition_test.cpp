#include "runtime/support/partition.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "runtime/support/numbers.hpp"

namespace triga {
namespace {

using Ends = std::vector<std::int64_t>;

std::vector<double> random_weights(std::mt19937& random, std::size_t count) {
  std::vector<double> weights(count);
  for (double& weight : weights) weight = std::exp(std::uniform_real_distribution(-2.0, 2.0)(random));
  return weights;
}

/// The least `cost` of all ways to cut `count` things into `shares` ranges of at least `fewest` each.
double least_of_all_cuts(std::int64_t count, std::size_t shares, std::int64_t fewest,
                         const std::function<double(const Ends&)>& cost, Ends ends = {}) {
  if (ends.size() == shares) return ends.back() == count ? cost(ends) : infinity;
  double least = infinity;
  ends.push_back((ends.empty() ? 0 : ends.back()) + fewest);
  for (; ends.back() <= count; ++ends.back())
    least = std::min(least, least_of_all_cuts(count, shares, fewest, cost, ends));
  return least;
}

/// How far the cuts are, in all, from where the weights would have them.
double distance_of_cuts(const Ends& ends, std::span<const double> costs, std::span<const double> weights) {
  const auto sum = [](std::span<const double> some) { return std::reduce(some.begin(), some.end()); };
  double distance = 0;
  for (std::size_t share = 0; share < ends.size(); ++share)
    distance +=
        std::abs(sum(costs.first(ends[share])) / sum(costs) - sum(weights.first(share + 1)) / sum(weights));
  return distance;
}

bool has_empty_share(const Ends& ends) {
  return ends.front() == 0 || std::ranges::adjacent_find(ends, std::greater_equal()) != ends.end();
}

TEST(Shares, FollowTheirWeightsAndAreNeverEmpty) {
  EXPECT_EQ(share_ends(10, std::array{1.0, 1.0, 1.0}), (Ends{4, 7, 10}));
  EXPECT_EQ(share_ends(12, std::array{1.0, 2.0, 3.0}), (Ends{2, 6, 12}));
  EXPECT_EQ(share_ends(12, std::array{1e-9, 5.0, 1e-9}), (Ends{1, 11, 12}));
  EXPECT_EQ(share_ends(2, std::array{1.0, 2.0, 9.0}), (Ends{1, 2, 2}));
  EXPECT_EQ(share_ends(0, std::array{1.0, 2.0}), (Ends{0, 0}));
  EXPECT_EQ(share_ends_by_cost(std::array{100.0, 1.0, 1.0, 1.0}, std::array{1.0, 1.0, 1.0}), (Ends{1, 2, 4}));
  EXPECT_EQ(share_ends_by_cost(std::array{1.0, 1.0, 1.0, 100.0}, std::array{1.0, 1.0, 1.0}), (Ends{2, 3, 4}));
  EXPECT_EQ(exact_share_ends(2, std::array{1.0, 0.0, 3.0}), (std::vector{0.5, 0.5, 2.0}));
  EXPECT_EQ(split_by_weight({5, 17}, std::array{1.0, 2.0}), (std::vector<IndexRange>{{5, 9}, {9, 17}}));
}

TEST(Shares, AreCutAsNearToTheirWeightsAsAnyCutsAre) {
  std::mt19937 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
  int compared = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const auto weights = random_weights(random, 1 + trial % 4);
    const std::int64_t count = 4 + trial % 9;
    const bool are_equal = trial % 5 == 0;
    const auto costs = are_equal ? std::vector<double>(count, 1) : random_weights(random, count);
    const Ends ends = are_equal ? share_ends(count, weights) : share_ends_by_cost(costs, weights);
    ASSERT_EQ(ends.back(), count);
    ASSERT_FALSE(has_empty_share(ends));

    const auto distance = [&](const Ends& some) { return distance_of_cuts(some, costs, weights); };
    const double nearest = least_of_all_cuts(count, weights.size(), 0, distance);
    if (least_of_all_cuts(count, weights.size(), 1, distance) > nearest) continue;
    EXPECT_NEAR(distance(ends), nearest, 1e-12) << "trial " << trial;
    ++compared;
  }
  EXPECT_GT(compared, 200);
}

TEST(ListScheduler, EndsEqualTasksAsSoonAsAnyAssignmentDoes) {
  std::mt19937 random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): repeatable
  for (int trial = 0; trial < 200; ++trial) {
    auto seconds = random_weights(random, 1 + trial % 4);
    if (trial % 3 == 0 && seconds.size() > 1) seconds.front() = infinity;
    const std::int64_t tasks = trial % 17;
    const double best = least_of_all_cuts(tasks, seconds.size(), 0, [&](const Ends& ends) {
      double last = 0;
      for (std::size_t worker = 0; worker < ends.size(); ++worker) {
        const std::int64_t own = ends[worker] - (worker > 0 ? ends[worker - 1] : 0);
        if (own > 0) last = std::max(last, static_cast<double>(own) * seconds[worker]);
      }
      return last;
    });
    const auto scheduler = ListScheduler::with_equal_tasks(seconds, tasks);
    EXPECT_NEAR(scheduler.makespan(), best, 1e-12 * best) << "trial " << trial;
    EXPECT_EQ(std::reduce(scheduler.loads().begin(), scheduler.loads().end()), tasks);
  }
}

TEST(ListScheduler, GivesEachTaskToTheEarliestFinishAndTiesToTheFirst) {
  ListScheduler scheduler({1, 2, 0, 2});
  std::vector<int> workers;
  for (const double cost : {8, 6, 4, 2, 1}) workers.push_back(scheduler.assign(cost));
  EXPECT_EQ(workers, (std::vector{1, 3, 0, 3, 1}));
  EXPECT_EQ(scheduler.makespan(), 4.5);
  EXPECT_EQ(ListScheduler::with_equal_tasks(std::array{1.0, 1.0, 1.0}, 100).loads(),
            (std::vector{34.0, 33.0, 33.0}));
  EXPECT_EQ(ListScheduler::with_equal_tasks(std::array{infinity, infinity}, 9).makespan(), infinity);
}

}  // namespace
}  // namespace triga
