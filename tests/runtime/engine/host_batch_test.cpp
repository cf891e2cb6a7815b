#include "runtime/engine/host_batch.hpp"

#include <gtest/gtest.h>

#include <atomic>

#include "tests/runtime/test_tasks.hpp"

namespace triga {
namespace {

TEST(HostBatch, WaitsForItsOwnTasksAlone) {
  Runtime runtime(on_cpus());
  const Doubles held = filled(runtime, runtime.allocate<double>(1), 1);
  const Doubles input = filled(runtime, runtime.allocate<double>(1), 3);
  const HostView holding(update(held));
  filled(runtime, held, 2);
  double seen = 0;
  HostBatch::run(runtime, [&](HostBatch& batch) {
    batch.submit([&](std::span<const double> values) { seen = values[0]; }, read(input));
  });
  EXPECT_EQ(seen, 3);
  EXPECT_EQ(holding[0], 1);
}

TEST(HostBatch, ThrowsForItsFirstTaskThatFailsAndLeavesTheRuntimeSound) {
  Runtime runtime(on_cpus());
  std::atomic<int> ended = 0;
  const auto submit = [&](HostBatch& batch) {
    for (int task = 0; task < 50; ++task) {
      batch.submit([&, task] {
        ++ended;
        if (task >= 20) throw InputError(std::to_string(task));
      });
    }
    throw Error("in submitting");
  };
  EXPECT_EQ(message_of([&] { HostBatch::run(runtime, submit); }), "20");
  EXPECT_EQ(ended, 50);
  EXPECT_EQ(first_of(filled(runtime, runtime.allocate<double>(1), 4)), 4);
}

}  // namespace
}  // namespace triga
