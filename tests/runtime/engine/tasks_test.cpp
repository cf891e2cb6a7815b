// The suite OnAnyRanks also runs under mpirun.

#include <gtest/gtest.h>

#include <chrono>
#include <ctime>
#include <thread>

#include "tests/runtime/test_tasks.hpp"

namespace triga {
namespace {

template <class... Values>
concept CanAdd =
    requires(Runtime runtime, Values... values) { runtime.submit(dense::vector_add, values...); };

static_assert(CanAdd<Use<double, Access::update>, double, Use<double, Access::read>>);
static_assert(CanAdd<Use<double, Access::update>, float, Use<double, Access::read>>);
static_assert(!CanAdd<Use<double, Access::update>, double>, "an argument is missing");
static_assert(!CanAdd<Use<double, Access::write>, double, Use<double, Access::read>>, "the mode is wrong");
static_assert(!CanAdd<Use<double, Access::update>, double, Use<float, Access::read>>, "the type is wrong");
static_assert(!CanAdd<Use<double, Access::update>, double, Doubles>, "the mode is missing");
static_assert(!CanAdd<Use<double, Access::update>, std::int64_t, Use<double, Access::read>>,
              "it would narrow");

TEST(Tasks, GiveTheResultOfRunningInOrder) {
  Runtime runtime(on_cpus());
  const Doubles older = filled(runtime, runtime.allocate<double>(100), 1);
  const Doubles newer = filled(runtime, runtime.allocate<double>(100), 1);
  for (int pair = 0; pair < 24; ++pair) {
    runtime.submit(dense::vector_add, update(older), 1.0, read(newer));
    runtime.submit(dense::vector_add, update(newer), 1.0, read(older));
  }
  EXPECT_EQ(first_of(newer), 12586269025.0);  // The 50th Fibonacci number.
}

TEST(Tasks, ThatReadWhatWasNeverWrittenAreRefused) {
  Runtime runtime(on_cpus());
  const Doubles empty = runtime.allocate<double>(1);
  EXPECT_EQ(message_of([&] { runtime.submit(dense::vector_shift, update(empty), 1.0); }),
            "vector_shift: argument 1 is a buffer that was never written");
  EXPECT_THROW(first_of(empty), Error);
  EXPECT_THROW(first_of(Doubles()), Error);
}

TEST(Tasks, TooLargeForTheMemoryBudgetAreRefusedRatherThanRetriedForEver) {
  Runtime runtime({.devices = {DeviceKind::cpu}, .memory = 1 << 20});
  EXPECT_THROW(filled(runtime, runtime.allocate<double>(1 << 20), 0), InputError);
}

TEST(Tasks, AreHeldBackSoThatTheGraphDoesNotGrow) {
  Runtime runtime(on_cpus());
  const Doubles counter = filled(runtime, runtime.allocate<double>(1 << 13), 0);
  const auto peak_after = [&](int tasks) {
    for (int task = 0; task < tasks; ++task) runtime.submit(dense::vector_shift, update(counter), 1.0);
    return runtime.statistics()[0].peak_memory;
  };
  const std::int64_t before = peak_after(2000);
  const std::int64_t growth = peak_after(50000) - before;
  EXPECT_EQ(first_of(counter), 52000);
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer holds freed memory back";
#endif
  EXPECT_LT(growth, 4 << 20);
}

TEST(Workers, SleepWhileThereIsNoWork) {
  Runtime runtime(on_cpus());
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 8);
  EXPECT_EQ(first_of(filled(runtime, runtime.allocate<double>(1), 4)), 4);
}

TEST(OnAnyRanks, TasksRunOnTheOwnerAndNeverSeeAnOutdatedCopy) {
  Runtime runtime(on_cpus());
  const int last = runtime.ranks().count() - 1;
  const Doubles source = filled(runtime, runtime.allocate_on<double>(0, 10), 1);
  const Doubles sum = filled(runtime, runtime.allocate_on<double>(last, 10), 0);
  for (int round = 0; round < 3; ++round) {
    for (int use = 0; use < 2; ++use) runtime.submit(dense::vector_add, update(sum), 1.0, read(source));
    runtime.submit(dense::vector_shift, update(source), 10.0);
  }
  if (runtime.ranks().rank() == last) {
    EXPECT_EQ(first_of(sum), 2 * (1 + 11 + 21));
  }
  // Once per change, not once per use.
  EXPECT_EQ(runtime.statistics()[0].network_bytes, last > 0 ? 3 * source.bytes() : 0);
}

}  // namespace
}  // namespace triga
