#include "apps/mdp/iteration/migration.hpp"

#include <algorithm>
#include <numeric>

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
  double all_work = 0;
  for (const Held& tile : tiles) all_work += tile.work;
  const double work_per_speed = all_work / std::reduce(speeds.begin(), speeds.end());

  // Every rank keeps a tile, without which its speed could not be measured again.
  std::vector<std::int64_t> ends;
  double due = 0;
  double dealt = 0;
  auto next = tiles.begin();
  for (int rank = 0; rank < ranks.count(); ++rank) {
    due += speeds[rank] * work_per_speed;
    const int later_ranks = ranks.count() - 1 - rank;
    do {
      routes_.push_back({next->rank, rank});
      dealt += next++->work;
    } while (tiles.end() - next > later_ranks && (later_ranks == 0 || dealt + next->work / 2 < due));
    ends.push_back(next[-1].states.end);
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
