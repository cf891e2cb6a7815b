// The suite OnAnyRanks also runs under mpirun.

#include "runtime/gathered_vector.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "tests/runtime/test_tasks.hpp"

namespace triga {
namespace {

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
    // By tile, as a whole, or both in either order.
    const auto by_tile = [&](double amount) {
      for (const auto& tile : vector.tiles_to_write().tiles())
        runtime.submit(dense::vector_shift, update(tile), amount);
    };
    if (round % 5 < 2) by_tile(round % 5 == 0 ? 1000 : 500);
    if (round % 5 > 0)
      runtime.submit(dense::vector_shift, update(vector.share_to_write()),
                     round % 5 % 3 == 1 ? 500.0 : 1000.0);
    if (round % 5 == 4) by_tile(500);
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

}  // namespace
}  // namespace triga
