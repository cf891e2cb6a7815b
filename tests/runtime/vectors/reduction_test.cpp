// The suite OnAnyRanks also runs under mpirun.

#include "runtime/reduction.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "runtime/comm/local_communicator.hpp"
#include "runtime/rehearsal.hpp"
#include "runtime/tiled_vector.hpp"
#include "tests/runtime/test_tasks.hpp"

namespace triga {
namespace {

/// In pairs, those sums in pairs, and so on. The odd ones out are added last, the largest first.
double sum_in_pairs(std::vector<double> terms) {
  std::vector<double> odd;
  for (; !terms.empty(); terms.resize(terms.size() / 2)) {
    if (terms.size() % 2 == 1) odd.push_back(terms.back());
    for (std::size_t pair = 0; pair < terms.size() / 2; ++pair)
      terms[pair] = terms[2 * pair] + terms[2 * pair + 1];
  }
  return std::accumulate(odd.rbegin(), odd.rend(), 0.0);
}

TEST(OnAnyRanks, ASumHasTheBitsOfAddingTheBlocksInPairs) {
  constexpr int size = 1001;
  Runtime runtime(on_cpus());
  std::vector<double> terms(size);
  for (int index = 0; index < size; ++index) terms[index] = (1.0 / (index + 1)) * (1.0 / (index + 1));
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
    const Partials found = dots.collect();
    EXPECT_EQ(found.sum(0), sum_in_pairs(terms));
    EXPECT_EQ(found.min(0), terms.back());
    EXPECT_EQ(found.max(0), 1);
  }
}

TEST(Reduction, OnManyRanksItHasTheSameBitsAndIsOneStepOfTheTaskGraph) {
  for (const auto& [count, size] : {std::pair{13, 5}, {13, 1001}, {64, 1001}}) {
    std::vector<double> terms(size);
    for (int index = 0; index < size; ++index) terms[index] = std::ldexp(std::sin(index), index % 40);
    simulate_ranks(count, [&](const std::shared_ptr<Ranks>& ranks) {
      const SimulatedNode node{1, {"cpu", 1e10, 1e10, 1 << 30}};
      Runtime runtime({.devices = {DeviceKind::cpu}, .rehearses = true, .simulated_node = node}, ranks);
      Tiling tiling(std::ssize(terms), 1, ranks->rank(), ranks->count());
      tiling.cut_evenly(7);
      const Reduction sums(runtime, tiling, 1);
      for (std::size_t tile = 0; tile < tiling.tiles().size(); ++tile) {
        const IndexRange own = tiling.tiles()[tile];
        std::copy(&terms[own.begin], &terms[own.begin] + own.size(), HostView(write(sums[tile])).begin());
      }
      const auto& communicator = dynamic_cast<detail::LocalCommunicator&>(ranks->communicator());
      const std::int64_t parts = communicator.parts_received();
      const std::int64_t calls = ranks->collective_calls();
      EXPECT_EQ(sums.collect().sum(0), sum_in_pairs(terms));
      EXPECT_LE(communicator.parts_received() - parts, std::ceil(std::log2(ranks->count())));
      EXPECT_EQ(ranks->collective_calls() - calls, 1);
      for (const GraphStep& step : finish_rehearsal(runtime).steps)
        EXPECT_NE(step.kind, GraphStep::Kind::receive);
    });
  }
}

}  // namespace
}  // namespace triga
