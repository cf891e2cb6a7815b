// The suites OnAnyRanks and Failure also run under mpirun.

#include <gmock/gmock.h>

#include <optional>

#include "tests/runtime/test_tasks.hpp"

namespace triga {
namespace {

using testing::HasSubstr;

constexpr const char* alive = "a HostView that is still alive";

TEST(OnAnyRanks, WhatTheOwnerWritesThroughAViewReachesEveryRankOnce) {
  Runtime runtime(on_cpus());
  const int ranks = runtime.ranks().count();
  const int rank = runtime.ranks().rank();
  const Doubles source = runtime.allocate_on<double>(0, 1);
  std::vector<Doubles> sums;
  sums.reserve(ranks);
  for (int owner = 0; owner < ranks; ++owner)
    sums.push_back(filled(runtime, runtime.allocate_on<double>(owner, 1), 0));
  for (const double value : {1, 10, 100}) {
    if (rank == 0) HostView(write(source))[0] = value;
    for (int use = 0; use < 2; ++use) {
      for (const Doubles& sum : sums) runtime.submit(dense::vector_add, update(sum), 0.5, read(source));
      // Looking changes nothing.
      if (rank == 0) first_of(source);
    }
  }
  EXPECT_EQ(first_of(sums[rank]), 111);
  EXPECT_EQ(runtime.statistics()[0].network_bytes, 3 * source.bytes() * (ranks - 1));
}

TEST(OnAnyRanks, ATaskOfTheOwnerAloneMayFillABufferThatNoOtherRankHasRead) {
  Runtime runtime(on_cpus());
  const Doubles source = runtime.allocate_on<double>(runtime.ranks().count() - 1, 1);
  if (runtime.ranks().rank() == runtime.ranks().count() - 1) filled(runtime, source, 7);
  const Doubles copy = runtime.allocate_on<double>(0, 1);
  runtime.submit(dense::vector_scale, write(copy), 1.0, read(source));
  runtime.wait();
  if (runtime.ranks().rank() == 0) {
    EXPECT_EQ(first_of(copy), 7);
  }
}

TEST(Views, ThatHoldBackTooManyTasksAreAnError) {
  Runtime runtime({.devices = {DeviceKind::cpu}, .cpus = 1});
  const Doubles source = filled(runtime, runtime.allocate<double>(1), 0);
  const Doubles sum = filled(runtime, runtime.allocate<double>(1), 0);
  int submitted = 0;
  const auto submit_many = [&] {
    const HostView view(write(source));
    view[0] = 1;
    runtime.submit(dense::vector_add, update(sum), 1.0, read(source));
    // These wait for the view only through that task.
    for (; submitted < 600; ++submitted) runtime.submit(dense::vector_shift, update(sum), 1.0);
  };
  EXPECT_THAT(message_of(submit_many), HasSubstr(alive));
  EXPECT_EQ(first_of(sum), 1 + submitted);
}

TEST(Views, LetAnyNumberOfOtherTasksPassThoseThatTheyHoldBack) {
  Runtime runtime({.devices = {DeviceKind::cpu}, .cpus = 1});
  const Doubles seen = filled(runtime, runtime.allocate<double>(1), 1);
  const Doubles sum = filled(runtime, runtime.allocate<double>(1), 0);
  {
    const HostView view(read(seen));
    for (int task = 0; task < 1000; ++task) runtime.submit(dense::vector_add, update(sum), 1.0, read(seen));
    runtime.wait();
    for (int task = 0; task < 400; ++task) runtime.submit(dense::vector_shift, update(seen), 1.0);
    for (int task = 0; task < 1000; ++task) runtime.submit(dense::vector_shift, update(sum), 1.0);
    EXPECT_EQ(first_of(sum), 2000);
    EXPECT_EQ(view[0], 1);
  }
  EXPECT_EQ(first_of(seen), 401);
}

TEST(Views, CannotWaitForOneAnother) {
  Runtime runtime(on_cpus());
  const Doubles source = filled(runtime, runtime.allocate<double>(1), 1);
  const Doubles other = filled(runtime, runtime.allocate<double>(1), 1);
  const Doubles copy = runtime.allocate<double>(1);
  std::optional<HostView<double, Access::update>> view(update(source));
  EXPECT_THAT(message_of([&] { first_of(source); }), HasSubstr(alive));
  runtime.submit(dense::vector_scale, write(copy), 1.0, read(source));
  // The end of another view frees nothing.
  first_of(other);
  EXPECT_THAT(message_of([&] { first_of(copy); }), HasSubstr(alive));
  (*view)[0] = 5;
  view.reset();
  EXPECT_EQ(first_of(copy), 5);
}

TEST(Failure, ViewingWhatWaitsForAViewThroughAnotherRankThrowsOnEveryRank) {
  Runtime runtime(on_cpus());
  const Doubles first = filled(runtime, runtime.allocate_on<double>(0, 1), 1);
  const Doubles second = runtime.allocate_on<double>(runtime.ranks().count() - 1, 1);
  const Doubles third = runtime.allocate_on<double>(0, 1);
  const auto work = [&] {
    std::optional<HostView<double, Access::update>> view;
    if (runtime.ranks().rank() == 0) view.emplace(update(first));
    runtime.submit(dense::vector_scale, write(second), 1.0, read(first));
    runtime.submit(dense::vector_scale, write(third), 1.0, read(second));
    if (runtime.ranks().rank() == 0) first_of(third);
  };
  EXPECT_THAT(message_of([&] { runtime.ranks().together(work); }), HasSubstr(alive));
}

TEST(Failure, WaitingWithAViewThatHoldsBackATaskThrowsOnEveryRank) {
  Runtime runtime(on_cpus());
  const Doubles buffer = filled(runtime, runtime.allocate<double>(1), 1);
  std::optional<HostView<double, Access::read>> view;
  if (runtime.ranks().rank() == 0) view.emplace(read(buffer));
  runtime.submit(dense::vector_shift, update(buffer), 1.0);
  EXPECT_THAT(message_of([&] { runtime.wait(); }), HasSubstr(alive));
}

}  // namespace
}  // namespace triga
