#include "apps/mdp/iteration/tile_homes.hpp"

#include <algorithm>

#include "runtime/engine/core_task.hpp"

namespace triga::mdp {

Homes give_homes(Runtime& runtime, const Model& model) {
  std::vector<double> bytes;
  bytes.reserve(model.tiles.size());
  for (const Tile& tile : model.tiles)
    bytes.push_back(std::max(1.0, static_cast<double>(tile.probability.bytes() + tile.successor.bytes())));
  // Only beside a GPU do tiles differ on purpose.
  if (worker_mix(runtime).gpus == 0 && !bytes.empty()) std::ranges::fill(bytes, std::ranges::max(bytes));
  Homes homes(runtime, std::move(bytes));
  for (std::int64_t i = 0; i < std::ssize(model.tiles); ++i) homes.settle(model.tiles[i].probability, i);
  return homes;
}

}  // namespace triga::mdp
