#include "runtime/models/performance_model.hpp"

#include <gtest/gtest.h>

#include "tests/runtime/models/test_work.hpp"

namespace triga::detail {
namespace {

TEST(PerformanceModel, StartsFromWhicheverOfFlopsAndBytesTakesLonger) {
  EXPECT_DOUBLE_EQ(PerformanceModel(rates).predict(megabyte), 0.01);
  EXPECT_DOUBLE_EQ(PerformanceModel(rates).predict({.flops = 1e9, .bytes = 1e6}), 1);
}

TEST(PerformanceModel, IgnoresASpikeAndANegativeTimeButFollowsALastingChange) {
  PerformanceModel model(rates);
  for (const double seconds : {50.0, 0.002, -1.0, 0.002}) model.record(megabyte, seconds);
  EXPECT_DOUBLE_EQ(model.predict(megabyte), 0.002);
  for (int task = 0; task < 6; ++task) model.record(megabyte, 0.004);
  EXPECT_DOUBLE_EQ(model.predict(megabyte), 0.004);
}

TEST(PerformanceModel, HandsOnTheMeanOfTheWholeRunAndNotItsEnd) {
  PerformanceModel model(rates);
  for (int task = 0; task < 1000; ++task) model.record(megabyte, task % 4 == 0 ? 0.006 : 0.004);
  for (int task = 0; task < 9; ++task) model.record(megabyte, 0.001);
  EXPECT_DOUBLE_EQ(model.predict(megabyte), 0.001);
  EXPECT_NEAR(PerformanceModel(rates, model.learned()).predict(megabyte), 0.0045, 1e-9);
}

TEST(PerformanceModel, DoesNotScaleATinyTasksLaunchCostUp) {
  PerformanceModel model(rates);
  model.record({.bytes = 100}, 1e-3);
  EXPECT_LT(model.predict(megabyte), 0.012);
}

TEST(PerformanceModel, KeepsTasksOfTheSameBytesApartByTheirFlops) {
  PerformanceModel model(rates);
  model.record({.flops = 1e6, .bytes = 1e7}, 1);
  model.record({.flops = 1e9, .bytes = 1e7}, 5);
  EXPECT_DOUBLE_EQ(model.predict({.flops = 1e6, .bytes = 1e7}), 1);
  EXPECT_DOUBLE_EQ(model.predict({.flops = 4e9, .bytes = 4e7}), 20);
}

}  // namespace
}  // namespace triga::detail
