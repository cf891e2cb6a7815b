#pragma once

// The one rule for the size of tiles. `Runtime::tile_bytes` and `tile_bytes_for` are parts of it.

#include <cstdint>
#include <vector>

#include "runtime/balance.hpp"
#include "runtime/engine/resources.hpp"

namespace triga {

/// What a solver knows about its tiles.
struct TileNeeds {
  static constexpr std::int64_t unlimited = std::int64_t{1} << 60;

  /// Of the data on this rank.
  std::int64_t bytes = unlimited;
  /// With a codelet, the models choose among unlike workers.
  TypicalTask task;
  /// Like workers get the tiles that would suit so many times the data. Halos call for more than 1.
  double coarseness = 1;
  /// If not 0, like workers instead get as few tiles as keep them level, but none below this size for that.
  std::int64_t smallest_level_tile = 0;
  /// Whether whole tiles move between ranks, so that each must be a small part of a share.
  bool migrates = false;
  /// The solver's own limit.
  std::int64_t largest = unlimited;
};

/// The size that the user asked for, if any. Otherwise the one with which the workers should get through
/// the data soonest, among those that fit in every memory.
std::int64_t choose_tile_bytes(const Runtime& runtime, const TileNeeds& needs);

/// For tiles that may differ in size: the bytes of each, in the order of the workers. A GPU gets its share in
/// as few tiles as the memories allow, and a core in small ones. Empty where `choose_tile_bytes` is the
/// answer.
/// In each round the workers write `shared_bytes` between them, which all of them then read.
std::vector<std::int64_t> choose_tiles_for_gpus(const Runtime& runtime, const TileNeeds& needs,
                                                std::int64_t shared_bytes);

/// For tiles that are alike: how many to make for like GPUs alone. It is 0 without those, or if the cores
/// would make a round `least_gain` times as quick.
std::int64_t count_tiles_for_gpus(const Runtime& runtime, const TileNeeds& needs, double least_gain);

/// The largest tile of a grid that a GPU may get, or 0 without GPUs.
std::int64_t largest_grid_tile_for_gpus(const Runtime& runtime);

/// The bound for a solver that chooses the shape of its tiles itself, if a task needs room for so many.
std::int64_t largest_tile_bytes(const Resources& resources, int tiles_per_task);

}  // namespace triga
