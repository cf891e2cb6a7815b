#include <gtest/gtest.h>

#include <sched.h>
#include <thread>

#include "runtime/grid_field.hpp"
#include "runtime/support/environment.hpp"
#include "runtime/tiled_vector.hpp"

namespace triga {
namespace {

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
    Tiling tiling(400, 100, 0, 1);
    tiling.cut_evenly(100);
    const TiledVector<double> vector(runtime, tiling);
    vector.assign(std::vector<double>(400));
    // One domain has nothing to do while the other works through its queue, and must not steal from it.
    for (int tile = 0; tile < 4; ++tile) {
      for (int round = 0; round < 50; ++round) {
        for (const auto& buffer : {field[tile], vector[tile]})
          runtime.submit(Kernel<TRIGA_UPDATE(double)>{&note_core}, update(buffer));
      }
    }
    for (int tile = 0; tile < 4; ++tile) {
      for (const auto& buffer : {field[tile], vector[tile]})
        EXPECT_EQ(HostView(read(buffer))[tile / 2], 50) << scheduler;
    }
  }
}

}  // namespace
}  // namespace triga
