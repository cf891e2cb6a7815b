#include <algorithm>
#include <cmath>
#include <numeric>

#include "apps/sparse/numeric/subtree.hpp"
#include "apps/sparse/numeric/tiled_front.hpp"
#include "codelets/dense/vector.hpp"

namespace triga::sparse {
namespace {

constexpr Codelet fill_task = core_task("solve_fill");
/// Clearing and filling an entry takes about as long as this many flops.
constexpr double flops_per_entry = 100;
constexpr std::size_t large_tile_bytes = 400 << 10;

/// Goes on from the last cut to `end`, in nearly equal tiles that fill whole vector registers.
void cut_evenly(std::vector<int>& cuts, int end, int tile_size) {
  const int unit = tile_size >= 64 ? 16 : 1;
  for (int tiles = (end - cuts.back() + tile_size - 1) / tile_size; tiles > 0; --tiles) {
    const int size = ((end - cuts.back()) / tiles + unit / 2) / unit * unit;
    cuts.push_back(tiles == 1 ? end : cuts.back() + size);
  }
}

TiledFront lay_out(const Problem& problem, const Plan& plan, Index front,
                   std::span<const HostChild> children) {
  const AssemblyTree& tree = problem.tree;
  TiledFront tiled{.front = front, .method = problem.method, .cuts = {0}};
  tiled.rows.resize(tree.pivots(front));
  std::iota(tiled.rows.begin(), tiled.rows.end(), tree.first_pivots[front]);
  tiled.columns = tiled.rows;
  // Delayed pivots come last, when the others have filled their diagonal in.
  for (const auto& [child, rank] : children) {
    tiled.rows.insert(tiled.rows.end(), child.delayed_rows.begin(), child.delayed_rows.end());
    tiled.columns.insert(tiled.columns.end(), child.delayed_columns.begin(), child.delayed_columns.end());
  }
  const auto pivots = static_cast<int>(tiled.rows.size());
  for (auto* unknowns : {&tiled.rows, &tiled.columns})
    unknowns->insert(unknowns->end(), tree.borders[front].begin(), tree.borders[front].end());

  const auto size = static_cast<int>(tiled.rows.size());
  cut_evenly(tiled.cuts, pivots, plan.tile_size(size));
  const auto& pairs_with_next = problem.analysis.pairs_with_next;
  for (int& cut : tiled.cuts) {
    if (!pairs_with_next.empty() && cut > 0 && cut < tree.pivots(front) &&
        pairs_with_next[tiled.rows[cut - 1]])
      ++cut;
  }
  tiled.cuts.erase(std::unique(tiled.cuts.begin(), tiled.cuts.end()), tiled.cuts.end());
  tiled.steps = tiled.tile_count();
  cut_evenly(tiled.cuts, size, plan.tile_size(size));
  return tiled;
}

/// Block-cyclic over a grid of ranks that is as square as can be, unless their speeds differ. Each front
/// starts at another rank.
void allocate_tiles(Runtime& runtime, const Plan& plan, TiledFront& front) {
  /// So that neither a row nor a column keeps to one owner.
  constexpr int column_shift = 7;
  const int ranks = runtime.ranks().count();
  int width = static_cast<int>(std::sqrt(ranks));
  while (ranks % width != 0) --width;
  front.tiles.resize(std::size_t{1} * front.tile_count() * front.tile_count());
  for (int j = 0; j < front.tile_count(); ++j) {
    for (int i = front.top(j); i < front.tile_count(); ++i) {
      const auto& owners = plan.tile_owners;
      const int owner = owners.empty() ? (i % (ranks / width) * width + j % width + front.front) % ranks
                                       : owners[(i + column_shift * j + front.front) % owners.size()];
      front(i, j) = dense::allocate_tile(runtime, front.extent(i), front.extent(j), owner);
    }
  }
}

/// Where an unknown that was not delayed is in the front.
int place_in(const AssemblyTree& tree, const TiledFront& front, Index unknown) {
  if (unknown < tree.first_pivots[front.front + 1]) return unknown - tree.first_pivots[front.front];
  const auto border = tree.borders[front.front];
  return front.pivots() + static_cast<int>(std::ranges::lower_bound(border, unknown) - border.begin());
}

/// What this rank has in main memory for a front: entries of the matrix, and its subtrees' contributions.
class HostShare {
 public:
  HostShare(const Problem& problem, const TiledFront& front, std::span<HostChild> children, int rank)
      : is_symmetric_(problem.is_symmetric()), cuts_(front.cuts), entries_(front.tiles.size()) {
    const AssemblyTree& tree = problem.tree;
    for (Index pivot = 0; pivot < tree.pivots(front.front); ++pivot) {
      const Index unknown = front.rows[pivot];
      for (const Arrowheads* arrows : {&problem.lower, &problem.upper}) {
        for (std::int64_t at = arrows->starts[unknown]; at < arrows->starts[unknown + 1]; ++at) {
          const int other = place_in(tree, front, arrows->others[at]);
          const auto [row, column] =
              arrows == &problem.lower ? std::pair(other, pivot) : std::pair(pivot, other);
          const int i = tile_of(row);
          const int j = tile_of(column);
          if (front(i, j).owner == rank)
            entries_[slot(i, j)].push_back({row - cuts_[i], column - cuts_[j], arrows->values[at]});
        }
        if (is_symmetric_) break;
      }
    }
    int next_delayed = tree.pivots(front.front);
    for (auto& [contribution, owner] : children) {
      const int first_delayed = std::exchange(next_delayed, next_delayed + contribution.delayed());
      if (owner != rank) continue;
      std::vector<int> places(contribution.delayed());
      std::iota(places.begin(), places.end(), first_delayed);
      for (const Index unknown : tree.borders[contribution.front])
        places.push_back(place_in(tree, front, unknown));
      add_child(std::move(contribution), places);
    }
  }

  void fill(int i, int j, View tile) const {
    std::fill_n(tile.first, tile.stride * tile.columns, 0.0);
    for (const auto& [row, column, value] : entries_[slot(i, j)]) tile(row, column) = value;
    for (const Child& child : children_) {
      const View block = child.contribution.view();
      const auto rows = child.in_tile[i];
      for (const Index column : child.in_tile[j]) {
        double* target = tile.column(child.offsets[column]);
        if (child.contribution.delayed() > 0) {
          // Delayed pivots are out of order, so some entries come from across the diagonal.
          for (const Index row : rows)
            target[child.offsets[row]] +=
                is_symmetric_ && row < column ? block(column, row) : block(row, column);
        } else if (!rows.empty()) {
          const Index first = is_symmetric_ && i == j ? column : rows.front();
          add_at(target, &child.offsets[first], &block(first, column), rows.back() + 1 - first);
        }
      }
    }
  }

 private:
  struct Child {
    Contribution contribution;
    /// Its unknowns by the tile that they go to, and where within that.
    Lists<Index> in_tile;
    std::vector<Index> offsets;
  };

  [[nodiscard]] int tile_of(int place) const {
    return static_cast<int>(std::ranges::upper_bound(cuts_, place) - cuts_.begin()) - 1;
  }
  [[nodiscard]] std::size_t slot(int i, int j) const { return i + j * (cuts_.size() - 1); }

  void add_child(Contribution contribution, std::vector<int> places) {
    std::vector<Index> tiles;
    for (int& place : places) place -= cuts_[tiles.emplace_back(tile_of(place))];
    children_.push_back({std::move(contribution),
                         members_of_groups(tiles, static_cast<Index>(cuts_.size()) - 1), std::move(places)});
  }

  bool is_symmetric_;
  std::vector<int> cuts_;
  std::vector<std::vector<Entry>> entries_;
  std::vector<Child> children_;
};

/// Each tile starts from its owner's share, and gets one more tile from every other rank that has children.
void fill_tiles(Runtime& runtime, const Problem& problem, TiledFront& front, std::span<HostChild> children) {
  std::vector<bool> has_children(runtime.ranks().count());
  for (const HostChild& child : children) has_children[child.rank] = true;
  // The last task to hold it frees the contributions.
  const auto share = std::make_shared<const HostShare>(problem, front, children, runtime.ranks().rank());
  const auto fill = [&](int i, int j, const Tile& tile) {
    submit_on_core(
        runtime, fill_task, flops_per_entry * tile.buffer.size(),
        [share, i, j, rows = tile.rows, columns = tile.columns](std::span<double> values) {
          if (values.size_bytes() >= large_tile_bytes) expect_large_arrays(values);
          share->fill(i, j, {values.data(), rows, columns});
        },
        write(tile.buffer));
  };
  for (int j = 0; j < front.tile_count(); ++j) {
    for (int i = front.top(j); i < front.tile_count(); ++i) {
      const Tile& tile = front(i, j);
      fill(i, j, tile);
      for (int rank = 0; rank < std::ssize(has_children); ++rank) {
        if (rank == tile.owner || !has_children[rank]) continue;
        const Tile part = dense::allocate_tile(runtime, tile.rows, tile.columns, rank);
        fill(i, j, part);
        runtime.submit(dense::vector_add, update(tile.buffer), 1.0, read(part.buffer));
      }
    }
  }
}

/// The child's contribution goes from tile to tile, wherever these are, and each is then freed.
void extend_add(Runtime& runtime, const AssemblyTree& tree, TiledFront& child, const TiledFront& front) {
  std::vector<int> places;
  for (const Index unknown : tree.borders[child.front]) places.push_back(place_in(tree, front, unknown));
  if (places.empty()) return;
  std::vector<int> cuts(child.cuts.begin() + child.steps, child.cuts.end());
  for (int& cut : cuts) cut -= child.pivots();
  const dense::IndexMap map(runtime, places, cuts, front.cuts);
  for (const auto& columns : map.pieces()) {
    for (const auto& rows : map.pieces()) {
      if (front.method != Method::lu && rows.first < columns.first) continue;
      submit_extend_add(runtime, child(child.steps + rows.source_tile, child.steps + columns.source_tile),
                        map, rows, map, columns, front(rows.target_tile, columns.target_tile));
    }
    if (columns.first + columns.count < cuts[columns.source_tile + 1]) continue;
    for (int i = child.steps; i < child.tile_count(); ++i) child(i, child.steps + columns.source_tile) = {};
  }
}

}  // namespace

TiledFront assemble_front(Runtime& runtime, const Problem& problem, const Plan& plan, Index front,
                          std::span<HostChild> host_children, std::span<TiledFront* const> tiled_children) {
  TiledFront tiled = lay_out(problem, plan, front, host_children);
  allocate_tiles(runtime, plan, tiled);
  fill_tiles(runtime, problem, tiled, host_children);
  for (TiledFront* child : tiled_children) extend_add(runtime, problem.tree, *child, tiled);
  return tiled;
}

}  // namespace triga::sparse
