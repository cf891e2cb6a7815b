#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "apps/sparse/numeric/host_share.hpp"
#include "codelets/dense/vector.hpp"
#include "codelets/sparse/assembly_kernels.hpp"
#include "runtime/launcher.hpp"

namespace triga::sparse {
namespace {

constexpr Codelet fill_task = core_task("solve_fill");
constexpr Codelet pack_task = core_task("solve_pack");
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

void start_unpacking(const Launch& launch, const DeviceContext& device) {
  device.launcher->start(front_unpack_codelet, {launch.items, launch.arguments, {128, 0}});
}

/// `front_unpack` in blocks that suit a column.
constexpr Codelet unpack_task{.name = "solve_unpack",
                              .cpu = start_unpacking,
                              .cuda = start_unpacking,
                              .opencl = start_unpacking,
                              .made_of = &front_unpack_codelet};

/// Submits the tasks that bring the shares of all ranks into a front's tiles. A share that may have to cross
/// a bus is packed, unless the tile itself is smaller.
struct TileFiller {
  Runtime& runtime;
  /// The last task to hold it frees the contributions.
  std::shared_ptr<const HostShare> share;
  bool may_pack;

  /// By the tile's owner alone, since nothing is sent.
  void begin(int i, int j, const Tile& tile) const {
    const std::int64_t size = size_of(i, j, tile, tile.owner);
    if (size == 0) return runtime.submit(dense::vector_fill, write(tile.buffer), 0.0);
    if (size >= tile.buffer.size()) return fill(i, j, tile);
    pack_into(i, j, runtime.allocate<double>(size), write(tile.buffer), tile);
  }

  /// Collective.
  void add(int i, int j, const Tile& tile, int rank) const {
    const std::int64_t size = size_of(i, j, tile, rank);
    if (size == 0) return;
    if (size < tile.buffer.size())
      return pack_into(i, j, runtime.allocate_on<double>(rank, size), update(tile.buffer), tile);
    const Tile part = dense::allocate_tile(runtime, tile.rows, tile.columns, rank);
    fill(i, j, part);
    runtime.submit(dense::vector_add, update(tile.buffer), 1.0, read(part.buffer));
  }

  [[nodiscard]] std::int64_t size_of(int i, int j, const Tile& tile, int rank) const {
    return may_pack ? share->packed_size(i, j, rank) : tile.buffer.size();
  }

  void fill(int i, int j, const Tile& tile) const {
    submit_on_core(
        runtime, fill_task, flops_per_entry * tile.buffer.size(),
        [held = share, i, j, rows = tile.rows, columns = tile.columns](std::span<double> values) {
          if (values.size_bytes() >= large_tile_bytes) expect_large_arrays(values);
          held->fill(i, j, {values.data(), rows, columns});
        },
        write(tile.buffer));
  }

  template <Access Mode>
  void pack_into(int i, int j, const Buffer<double>& packed, Use<double, Mode> target,
                 const Tile& tile) const {
    submit_on_core(
        runtime, pack_task, flops_per_entry * packed.size(),
        [held = share, i, j](std::span<double> numbers) { held->pack(i, j, numbers); }, write(packed));
    runtime.submit(Kernel<Array<double, Mode>, int, TRIGA_READ(double), int>{&unpack_task, tile.columns},
                   target, tile.rows, read(packed), Mode == Access::write);
  }
};

/// Each tile starts from its owner's share, and gets one more from every other rank that has children.
void fill_tiles(Runtime& runtime, const Problem& problem, const Plan& plan, TiledFront& front,
                std::span<HostChild> children) {
  const int here = runtime.ranks().rank();
  std::vector<bool> has_children(runtime.ranks().count());
  for (const HostChild& child : children) has_children[child.rank] = true;
  const TileFiller filler{
      runtime, std::make_shared<const HostShare>(problem, front, children, here, plan.has_accelerators),
      plan.has_accelerators};
  for (int j = 0; j < front.tile_count(); ++j) {
    for (int i = front.top(j); i < front.tile_count(); ++i) {
      const Tile& tile = front(i, j);
      if (tile.owner == here) filler.begin(i, j, tile);
      for (int rank = 0; rank < std::ssize(has_children); ++rank) {
        if (rank != tile.owner && has_children[rank]) filler.add(i, j, tile, rank);
      }
    }
  }
}

/// The child's contribution goes from tile to tile, wherever these are, and each is then freed.
void extend_add(Runtime& runtime, const AssemblyTree& tree, TiledFront& child, const TiledFront& front) {
  std::vector<int> places;
  for (const Index unknown : tree.borders[child.front]) places.push_back(front.place_of(tree, unknown));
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

int TiledFront::place_of(const AssemblyTree& tree, Index unknown) const {
  if (unknown < tree.first_pivots[front + 1]) return unknown - tree.first_pivots[front];
  const auto border = tree.borders[front];
  return pivots() + static_cast<int>(std::ranges::lower_bound(border, unknown) - border.begin());
}

TiledFront assemble_front(Runtime& runtime, const Problem& problem, const Plan& plan, Index front,
                          std::span<HostChild> host_children, std::span<TiledFront* const> tiled_children) {
  TiledFront tiled = lay_out(problem, plan, front, host_children);
  allocate_tiles(runtime, plan, tiled);
  fill_tiles(runtime, problem, plan, tiled, host_children);
  for (TiledFront* child : tiled_children) extend_add(runtime, problem.tree, *child, tiled);
  return tiled;
}

}  // namespace triga::sparse
