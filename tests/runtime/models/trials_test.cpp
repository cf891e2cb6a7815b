#include "runtime/models/trials.hpp"

#include <gtest/gtest.h>
#include "runtime/support/numbers.hpp"

namespace triga::detail {
namespace {

TEST(Trials, OfASlowDeviceWaitUntilTheRunCanAffordThem) {
  Trials trials;
  Trials::ByKind<int> wanted{0, 0, 1};
  int tasks = 1;
  while (!trials.choose({0.1, infinity, 3.1}, wanted, 1) && tasks < 10000) ++tasks;
  EXPECT_NEAR(tasks, 3 / 0.015 / 0.1, 5);
  EXPECT_EQ(wanted[2], 0);
}

}  // namespace
}  // namespace triga::detail
