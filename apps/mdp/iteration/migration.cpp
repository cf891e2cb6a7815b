#include "apps/mdp/iteration/migration.hpp"

#include <algorithm>

#include "runtime/support/partition.hpp"

namespace triga::mdp {

Migration::Migration(Runtime& runtime, const Tiling& tiling, std::span<const double> work,
                     std::span<const double> speeds)
    : runtime_(runtime) {
  struct Held {
    IndexRange states;
    double work;
    int rank;
  };
  Ranks& ranks = runtime.ranks();
  std::vector<Held> tiles;
  tiles.reserve(work.size());
  for (std::size_t tile = 0; tile < work.size(); ++tile)
    tiles.push_back({tiling.tiles()[tile], work[tile], ranks.rank()});
  tiles = ranks.all_gather<Held>(tiles);
  std::vector<double> costs(tiles.size());
  std::ranges::transform(tiles, costs.begin(), &Held::work);

  // Every rank keeps a tile, without which its speed could not be measured again.
  std::vector<std::int64_t> ends;
  for (const std::int64_t end : share_ends_by_cost(costs, speeds)) {
    while (std::ssize(routes_) < end)
      routes_.push_back({tiles[routes_.size()].rank, static_cast<int>(ends.size())});
    ends.push_back(tiles[end - 1].states.end);
  }
  tiling_ = Tiling(tiling.block_size(), ranks.rank(), ends);
  for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
    if (routes_[tile].to == ranks.rank()) tiling_.cut(tiles[tile].states.end);
  }
}

bool Migration::moves_any_tile() const {
  return std::ranges::any_of(routes_, [](const Route& route) { return route.from != route.to; });
}

}  // namespace triga::mdp
