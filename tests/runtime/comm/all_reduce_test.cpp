// The suite OnAnyRanks also runs under mpirun.

#include "runtime/all_reduce.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "runtime/comm/local_communicator.hpp"
#include "runtime/exact_sum.hpp"
#include "runtime/rehearsal.hpp"
#include "tests/runtime/test_tasks.hpp"

namespace triga {
namespace {

/// Joining lists shows each rank that is missing, doubled or out of order.
void expect_ranks_in_order(Ranks& ranks) {
  std::vector<int> expected(ranks.count());
  std::iota(expected.begin(), expected.end(), 0);
  const auto join = [](auto& earlier, const auto& later) {
    earlier.insert(earlier.end(), later.begin(), later.end());
  };
  EXPECT_EQ(all_reduce_lists(ranks, std::vector{ranks.rank()}, join), expected);
}

TEST(OnAnyRanks, AnAllReduceTakesEachRankOnceAndInOrder) {
  Ranks ranks;
  expect_ranks_in_order(ranks);
  EXPECT_EQ(from_first(ranks, ranks.rank() + 7), 7);
  EXPECT_EQ(min_over(ranks, -ranks.rank()), 1 - ranks.count());
  EXPECT_EQ(max_over(ranks, ranks.rank()), ranks.count() - 1);
  EXPECT_EQ(sum_over(ranks, 2), 2 * ranks.count());
  EXPECT_TRUE(list_from_first(ranks, std::vector<int>(ranks.rank())).empty());
}

TEST(AllReduce, ARankHearsFromALogarithmOfTheRanks) {
  for (const int count : {2, 3, 5, 6, 7, 12, 1000, 1024}) {
    simulate_ranks(count, [&](const std::shared_ptr<Ranks>& ranks) {
      const auto& communicator = dynamic_cast<detail::LocalCommunicator&>(ranks->communicator());
      EXPECT_TRUE(ranks->any(ranks->rank() == count - 1));
      EXPECT_EQ(communicator.parts_received(), 0);
      expect_ranks_in_order(*ranks);
      EXPECT_LE(communicator.parts_received(), std::ceil(std::log2(count)));
    });
  }
}

TEST(AllReduce, AnExactSumLosesNothingBetweenRanks) {
  simulate_ranks(7, [](const std::shared_ptr<Ranks>& ranks) {
    ExactSum sum;
    sum.add(ranks->rank() == 0 ? 1e300 : ranks->rank() == 6 ? -1e300 : 0.5);
    EXPECT_EQ(sum.total(*ranks), 2.5);
    if (ranks->rank() == 3) sum.add(HUGE_VAL);
    EXPECT_TRUE(std::isnan(sum.total(*ranks)));
  });
}

TEST(AllReduce, ItCarriesTheFailureOfTheFirstRankThatHasOne) {
  const auto fail_on_some = [](const std::shared_ptr<Ranks>& ranks) {
    if (ranks->rank() == 4) throw InputError("of rank 4");
    if (ranks->rank() == 9) throw Error("of rank 9");
    EXPECT_THROW(sum_over(*ranks, 1), InputError);
  };
  EXPECT_EQ(message_of([&] { simulate_ranks(11, fail_on_some); }), "of rank 4");
}

}  // namespace
}  // namespace triga
