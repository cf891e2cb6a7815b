// The suites OnAnyRanks and Failure also run under mpirun.

#include <gtest/gtest.h>
#include <sched.h>

#include <chrono>
#include <ctime>
#include <numeric>
#include <thread>

#include "codelets/dense/vector.hpp"
#include "runtime/error.hpp"
#include "runtime/gathered_vector.hpp"
#include "runtime/grid_field.hpp"
#include "runtime/launcher.hpp"
#include "runtime/reduction.hpp"
#include "runtime/support/environment.hpp"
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

TEST(OpenCl, AKernelThatDoesNotCompileIsAnErrorWithTheCompilersWords) {
  static const std::array<std::string_view, 1> parameters{"__global double*"};
  static const Codelet broken{
      .name = "broken",
      .opencl_body = {"void body(int i, __global double* y) { y[i] = absent; }", "body", parameters}};
  Runtime runtime({.devices = {DeviceKind::opencl}});
  const Doubles y = runtime.allocate<double>(1);
  runtime.submit(Kernel<TRIGA_WRITE(double)>{&broken}, write(y));
  const std::string message = message_of([&] { runtime.wait(); });
  EXPECT_NE(message.find("cannot compile the kernel broken"), std::string::npos) << message;
  EXPECT_NE(message.find("absent"), std::string::npos) << message;
}

TEST(OpenCl, ABufferAboveTheDevicesLargestIsAnErrorRatherThanAnAbort) {
  static const Codelet greedy{.name = "greedy", .opencl = [](const Launch&, const DeviceContext& device) {
                                device.launcher->scratch(std::size_t{1} << 50);
                              }};
  Runtime runtime({.devices = {DeviceKind::opencl}});
  runtime.submit(Kernel<TRIGA_WRITE(double)>{&greedy}, write(runtime.allocate<double>(1)));
  const std::string message = message_of([&] { runtime.wait(); });
  EXPECT_NE(message.find("has no room for"), std::string::npos) << message;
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

TEST(OnAnyRanks, AGatheredVectorHoldsTheEntriesThatWereAskedForAndFollowsChanges) {
  constexpr int size = 900;
  Runtime runtime(on_cpus());
  Tiling tiling(size, 4, runtime.ranks().rank(), runtime.ranks().count());
  tiling.cut_evenly(8);
  std::vector<bool> needed(size);
  for (int index = runtime.ranks().rank(); index < size; index += 50) needed[index] = true;
  const auto plan = std::make_shared<GatherPlan>(runtime, tiling, needed);
  EXPECT_LE(plan->size(), tiling.share().size() + size / 50);

  GatheredVector vector(runtime, plan);
  std::vector<double> share(tiling.share().size());
  std::iota(share.begin(), share.end(), tiling.share().begin);
  vector.tiles_to_write().assign(share);
  std::vector<Doubles> snapshots;
  for (int round = 0; round < 20; ++round) {
    runtime.submit(dense::vector_scale, write(snapshots.emplace_back(runtime.allocate<double>(plan->size()))),
                   1.0, read(vector.gathered()));
    for (const auto& tile : vector.tiles_to_write().tiles())
      runtime.submit(dense::vector_shift, update(tile), 1000.0);
  }
  const auto positions = plan->positions();
  for (int round = 0; round < 20; ++round) {
    const HostView seen(read(snapshots[round]));
    for (int index = 0; index < size; ++index) {
      if (!needed[index] && !tiling.share().contains(index)) continue;
      ASSERT_EQ(seen[positions[index]], index + 1000 * round);
    }
  }
}

TEST(OnAnyRanks, ASumHasTheBitsOfAddingTheBlocksInOrder) {
  constexpr int size = 1001;
  Runtime runtime(on_cpus());
  double expected = 0;
  for (int index = 0; index < size; ++index) expected += (1.0 / (index + 1)) * (1.0 / (index + 1));
  for (const int tile_size : {1, 37, size}) {
    Tiling tiling(size, 1, runtime.ranks().rank(), runtime.ranks().count());
    tiling.cut_evenly(tile_size);
    std::vector<double> share;
    for (auto index = tiling.share().begin; index < tiling.share().end; ++index)
      share.push_back(1.0 / static_cast<double>(index + 1));
    const TiledVector<double> x(runtime, tiling);
    x.assign(share);
    const Reduction dots(runtime, tiling, 2);
    for (std::size_t i = 0; i < x.tile_count(); ++i) {
      runtime.submit(dense::vector_dots.over(dots.blocks_in(i)), write(dots[i]), read(x[i]), read(x[i]),
                     static_cast<int>(x[i].size()), 1);
    }
    EXPECT_EQ(dots.collect().sum(0), expected);
  }
}

std::vector<double> speeds_rising_by(double factor, int ranks) {
  std::vector<double> speeds{1};
  while (std::ssize(speeds) < ranks) speeds.push_back(speeds.back() * factor);
  return speeds;
}

TEST(OnAnyRanks, RebalancingAGridKeepsEveryCellAndWhatLiesBeyondItsEdges) {
  Runtime runtime({.devices = {DeviceKind::cpu}, .tile_bytes = 4096});
  const int ranks = runtime.ranks().count();
  TiledGrid grid(runtime, GridShape{2, {61, 45, 1}, {Edge::fixed, Edge::fixed}}, 3);
  const Box padded{{{{-3, 64}, {-3, 48}, {0, 1}}}};
  std::vector<double> values(static_cast<std::size_t>(padded.size()));
  std::iota(values.begin(), values.end(), 1);
  GridField<double> field(grid);
  GridField<double> swapped(grid);
  swapped.store(padded, values);
  std::swap(field, swapped);

  for (const double factor : {3.0, 0.01, 1.0}) {
    const auto speeds = speeds_rising_by(factor, ranks);
    grid.rebalance(speeds);
    const double due = 61 * 45 * speeds[0] / std::reduce(speeds.begin(), speeds.end());
    EXPECT_NEAR(grid.partition().share_of(0).size(), due, 45 * ranks);
    for (std::size_t index = 0; index < grid.tiles().size(); ++index) {
      const GridTile& tile = grid.tiles()[index];
      const HostView elements(read(field[index]));
      int wrong = 0;
      for_each_cell(tile.padded, [&](Index3 cell) {
        wrong += elements[tile.layout(cell)] != values[Layout::dense(padded)(cell)] ? 1 : 0;
      });
      EXPECT_EQ(wrong, 0);
    }
    field.exchange_halos();
  }
}

TEST(OnAnyRanks, TheBalancerGivesARankThatTurnsSlowLessWork) {
  static const Codelet nap{
      .name = "nap", .cpu = [](const Launch& launch, const DeviceContext&) {
        std::this_thread::sleep_for(std::chrono::duration<double>(launch.arguments[1].as<double>()));
      }};
  Runtime runtime({.devices = {DeviceKind::cpu}, .cpus = 1});
  const int rank = runtime.ranks().rank();
  const int ranks = runtime.ranks().count();
  const Doubles token = filled(runtime, runtime.allocate<double>(1), 0);
  double share = 1.0 / ranks;
  Balancer balancer(
      runtime,
      [&] {
        return Balancer::Load{share, 0};
      },
      [&](std::span<const double> speeds) {
        share = speeds[rank] / std::reduce(speeds.begin(), speeds.end());
      });
  constexpr int rounds = 24;
  for (int round = 0; round < rounds && ranks > 1; ++round) {
    const double slowness = rank == 0 && round >= 6 ? 4 : 1;
    runtime.submit(Kernel<TRIGA_UPDATE(double), double>{&nap}, update(token), 0.1 * share * slowness);
    balancer.end_round(1000);
  }
  if (rank == 0) {
    EXPECT_NEAR(share, 1.0 / (1 + 4 * (ranks - 1)), 0.07);
  }
}

TEST(Numa, TheTasksOfATileStayOnOneNode) {
  if (std::thread::hardware_concurrency() < 2) GTEST_SKIP() << "this needs two cores";
  detail::Environment environment;
  environment.impose("HWLOC_SYNTHETIC", "package:2 numa:1 core:1 pu:1");
  environment.impose("HWLOC_THISSYSTEM", "1");
  static const Codelet note_core{.name = "note_core", .cpu = [](const Launch& launch, const DeviceContext&) {
                                   launch.arguments[0].as<double*>()[std::min(sched_getcpu(), 2)] += 1;
                                 }};
  for (const char* scheduler : {"lws", "eager", "dmdas"}) {
    Runtime runtime({.devices = {DeviceKind::cpu}, .scheduler = scheduler, .tile_bytes = 1600});
    if (runtime.statistics()[0].workers.size() < 2) GTEST_SKIP() << "this needs cores 0 and 1";
    const TiledGrid grid(runtime, GridShape{1, {400, 1, 1}}, 0);
    ASSERT_EQ(grid.tiles().size(), 4);
    const GridField<double> field(grid);
    for (int round = 0; round < 50; ++round) {
      for (std::size_t tile = 0; tile < 4; ++tile)
        runtime.submit(Kernel<TRIGA_UPDATE(double)>{&note_core}, update(field[tile]));
    }
    for (int tile = 0; tile < 4; ++tile) EXPECT_EQ(HostView(read(field[tile]))[tile / 2], 50) << scheduler;
  }
}

TEST(Failure, AFailedTaskOnOneRankThrowsOnAllAndLeavesNoneWaiting) {
  static const Codelet failing{
      .name = "failing", .cpu = [](const Launch&, const DeviceContext&) { throw InputError("no luck"); }};
  Runtime runtime(on_cpus());
  const Doubles first = runtime.allocate_on<double>(runtime.ranks().count() - 1, 10);
  const Doubles second = runtime.allocate_on<double>(0, 10);
  runtime.submit(Kernel<TRIGA_WRITE(double)>{&failing}, write(first));
  runtime.submit(dense::vector_scale, write(second), 2.0, read(first));
  EXPECT_THROW(runtime.wait(), InputError);
  EXPECT_EQ(message_of([&] { runtime.wait(); }), "no luck");
}

TEST(Failure, ABlockThatThrowsOnOneRankInterruptsTheOthersCollectiveCalls) {
  Runtime runtime(on_cpus());
  Ranks& ranks = runtime.ranks();
  const auto work = [&] {
    if (ranks.rank() == ranks.count() / 2) throw Error("only here");
    ranks.from_each(1.0);
    ADD_FAILURE() << "the collective call returned";
  };
  EXPECT_EQ(message_of([&] { ranks.together(work); }), "only here");
}

}  // namespace
}  // namespace triga
