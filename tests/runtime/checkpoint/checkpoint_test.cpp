// A workload of the user's own. The suite Stopping also runs under mpirun.

#include "runtime/checkpoint.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "codelets/dense/vector.hpp"
#include "runtime/error.hpp"
#include "runtime/interruption.hpp"
#include "runtime/io/files.hpp"

namespace triga {
namespace {

struct Counted {
  std::optional<std::int64_t> resumed_from;
  std::vector<double> field;
  std::vector<double> vector;
};

/// Adds 1 in each step to a field and a vector, which begin as the numbers of their cells. The last rank asks
/// for a stop after `stop_at`.
Counted count(Runtime& runtime, std::int64_t tile_size, std::int64_t steps, std::int64_t stop_at = -1) {
  Ranks& ranks = runtime.ranks();
  const Box all = Box::of({9, 8, 1});
  const TiledGrid grid(runtime,
                       GridPartition(runtime, {2, all.shape()}, {.longest = {tile_size, tile_size, 1}}), 1);
  GridField<double> field(grid, 2);
  std::vector<double> numbers;
  while (std::ssize(numbers) < all.size()) numbers.push_back(static_cast<double>(numbers.size()));
  field.store(all, numbers, 1);
  Tiling tiling(all.size(), 1, ranks.rank(), ranks.count());
  tiling.cut_evenly(tile_size);
  const TiledVector<double> vector(runtime, tiling);
  vector.assign(std::span(numbers).subspan(tiling.share().begin));

  std::int64_t step = 0;
  const auto keep = [&](CheckpointState& state) {
    state.keep("step", step);
    state.keep("field", field);
    state.keep("vector", vector, tiling);
  };
  Checkpoint checkpoint(runtime, {.workload = "count", .last_position = steps});
  checkpoint.load(keep);
  while (step < steps) {
    for (std::size_t tile = 0; tile < grid.tiles().size(); ++tile)
      runtime.submit(dense::vector_shift, update(field[tile]), 1.0);
    for (const auto& tile : vector.tiles()) runtime.submit(dense::vector_shift, update(tile), 1.0);
    checkpoint.offer(++step, keep);
    if (step == stop_at && ranks.rank() == ranks.count() - 1) request_stop();
  }
  checkpoint.finish(step, keep);
  return {checkpoint.resumed_from(), ranks.all_gather<double>(field.gather(all, 1)),
          ranks.all_gather<double>(vector.to_host())};
}

void expect_steps(const Counted& counted, std::int64_t steps) {
  std::vector<double> expected(72);
  std::iota(expected.begin(), expected.end(), static_cast<double>(steps));
  EXPECT_EQ(counted.field, expected);
  EXPECT_EQ(counted.vector, expected);
}

constexpr std::int64_t endless = 1'000'000'000'000;

TEST(Stopping, SavesFirstAndTheNextRuntimeGoesOnWithOtherTiles) {
  const auto ranks = std::make_shared<Ranks>();
  const detail::TemporaryFolder folder(std::filesystem::temp_directory_path());
  const RuntimeOptions options{.devices = {DeviceKind::cpu},
                               .checkpoint = ranks->text_from_each(folder.path()).front()};
  std::int64_t stopped_at = 0;
  try {
    Runtime runtime(options, ranks);
    count(runtime, 2, endless, 5);
  } catch (const Interrupted& stop) {
    stopped_at = std::stoll(std::string(stop.what()).substr(std::string("interrupted at step").size()));
  }
  withdraw_stop_request();
  EXPECT_GT(stopped_at, 5);
  Runtime runtime(options, ranks);
  const Counted counted = count(runtime, 5, stopped_at + 4);
  EXPECT_EQ(counted.resumed_from, stopped_at);
  expect_steps(counted, stopped_at + 4);
}

TEST(Stopping, NeedsNoCheckpointAndLeavesTheRuntimeFit) {
  Runtime runtime({.devices = {DeviceKind::cpu}});
  EXPECT_THROW(runtime.ranks().together([&] { count(runtime, 3, endless, 5); }), Interrupted);
  EXPECT_THROW(runtime.wait(), Interrupted);
  withdraw_stop_request();
  const Counted counted = count(runtime, 3, 7);
  EXPECT_EQ(counted.resumed_from, std::nullopt);
  expect_steps(counted, 7);
}

}  // namespace
}  // namespace triga
