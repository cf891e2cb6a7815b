#include "runtime/balance/tile_size.hpp"

#include <gtest/gtest.h>

#include "runtime/support/numbers.hpp"

namespace triga {
namespace {

TEST(TileSize, FollowsTheSolversNeedsAndTheMemory) {
  const Runtime runtime({.devices = {DeviceKind::cpu}, .cpus = 1, .memory = 64 * mebibyte});
  EXPECT_EQ(choose_tile_bytes(runtime, {.bytes = 1000}), 512 * kibibyte);
  EXPECT_EQ(choose_tile_bytes(runtime, {.bytes = mebibyte}), mebibyte);
  EXPECT_EQ(choose_tile_bytes(runtime, {.bytes = mebibyte, .coarseness = 4}), 4 * mebibyte);
  EXPECT_EQ(choose_tile_bytes(runtime, {.bytes = mebibyte, .coarseness = infinity}), 8 * mebibyte);
  EXPECT_EQ(choose_tile_bytes(runtime, {}), 8 * mebibyte);
  EXPECT_EQ(choose_tile_bytes(runtime, {.largest = 5000}), 5000);
  EXPECT_EQ(choose_tile_bytes(runtime, {.bytes = 900, .smallest_level_tile = 10, .largest = 400}), 300);
  EXPECT_EQ(largest_tile_bytes(resources_of(runtime), 3), resources_of(runtime).task_bytes / 3);
}

TEST(TileSize, IsWhatTheUserAskedForWithinTheSolversLimit) {
  const Runtime runtime({.devices = {DeviceKind::cpu}, .tile_bytes = 4096});
  EXPECT_EQ(choose_tile_bytes(runtime, {.bytes = mebibyte, .coarseness = 4}), 4096);
  EXPECT_EQ(choose_tile_bytes(runtime, {.largest = 1000}), 1000);
  EXPECT_EQ(largest_tile_bytes(resources_of(runtime), 3), 4096);
}

}  // namespace
}  // namespace triga
