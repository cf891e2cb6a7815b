#include "runtime/models/trials.hpp"

#include <gtest/gtest.h>

#include <limits>

namespace triga::detail {
namespace {

TEST(Trials, OfASlowDeviceWaitUntilTheRunCanAffordThem) {
  constexpr double never = std::numeric_limits<double>::infinity();
  Trials trials;
  Trials::ByKind<int> wanted{0, 0, 1};
  int tasks = 1;
  while (!trials.choose({0.1, never, 3.1}, wanted, 1) && tasks < 10000) ++tasks;
  EXPECT_NEAR(tasks, 3 / 0.015 / 0.1, 5);
  EXPECT_EQ(wanted[2], 0);
}

}  // namespace
}  // namespace triga::detail
