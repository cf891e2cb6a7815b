#include "apps/hydro/mesh.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "codelets/hydro/cycle.hpp"
#include "runtime/balance/tile_size.hpp"
#include "runtime/engine/core_task.hpp"

namespace triga::hydro {
namespace {

/// It depends on the problem alone, because it changes the order of sums.
int turn_for(const Index3& zones) {
  constexpr std::int64_t long_enough = 24;
  return std::ranges::max({0, 1, 2}, {},
                          [&](int turn) { return std::min(zones[(turn + 2) % 3], long_enough); });
}

std::int64_t most_cells(const Runtime& runtime, const TileHints& hints) {
  // The margin is for halos, and for the tiles on their way in and out.
  return std::clamp<std::int64_t>(largest_tile_bytes(resources_of(runtime), 8) / hints.bytes_per_cell, 64,
                                  std::int64_t{1} << 20);
}

/// Neighbouring tiles compute the same forces along their border, so there are as few as keep the workers
/// level.
std::int64_t count_tiles(Runtime& runtime, std::int64_t cells, const GridShape& shape,
                         const TileHints& hints) {
  constexpr std::int64_t fewest_cells = 2048;
  const std::int64_t bytes = cells * hints.bytes_per_cell;
  return divide_up(
      bytes, choose_tile_bytes(runtime, {.bytes = bytes,
                                         .task = typical_task(shape, hints),
                                         .smallest_level_tile = fewest_cells * hints.bytes_per_cell,
                                         .largest = most_cells(runtime, hints) * hints.bytes_per_cell}));
}

/// The shape of about `count` tiles for which a worker's share, with its borders, is smallest.
Index3 shape_tiles(const Index3& share, std::int64_t count, std::int64_t border) {
  Index3 best = share;
  double least_cost = std::numeric_limits<double>::infinity();
  for (std::int64_t planes = std::min(count, share[0]); planes >= 1; --planes) {
    for (std::int64_t rows = std::min(divide_up(count, planes), share[1]); rows >= 1; --rows) {
      const std::int64_t columns = std::min(divide_up(count, planes * rows), share[2]);
      const Index3 shape{divide_up(share[0], planes), divide_up(share[1], rows),
                         divide_up(share[2], columns)};
      auto cost = static_cast<double>(divide_up(planes * rows * columns, count));
      for (int axis = 0; axis < 3; ++axis) {
        const std::int64_t extra = shape[axis] == share[axis] ? 0 : border * (axis == 2 ? 4 : 1);
        cost *= static_cast<double>(shape[axis] + extra);
      }
      if (cost < least_cost) std::tie(least_cost, best) = std::pair(cost, shape);
    }
  }
  return best;
}

GridPartition partition_for(Runtime& runtime, const Scheme& scheme, int states) {
  const GridShape shape = scheme.grid_shape();
  const std::int64_t state_bytes = scheme.components() * std::int64_t{sizeof(double)};
  double bytes = static_cast<double>(states * state_bytes) / runtime.ranks().count();
  for (const std::int64_t cells : shape.cells) bytes *= static_cast<double>(cells + 2 * scheme.halo());
  runtime.ranks().together([&] { runtime.require_room(bytes); });

  TileHints hints{.bytes_per_cell = 2 * state_bytes, .codelet = &lagrange_codelet()};
  if (runtime.ranks().any(resources_of(runtime).tile_bytes.has_value())) return {runtime, shape, hints};
  hints.tiles_per_share = Index3{1, 1, 1};
  const Index3 share = GridPartition(runtime, shape, hints).largest_tile();
  const std::int64_t count =
      std::ranges::max(runtime.ranks().from_each(count_tiles(runtime, Box::of(share).size(), shape, hints)));
  // The outermost layer of a Lagrangian halo only serves the limiter, which costs little.
  const int rim = scheme.halo() - (scheme.motion == MeshMotion::lagrangian ? 1 : 0);
  const Index3 tile = shape_tiles(share, count, rim);
  hints.tiles_per_share =
      Index3{divide_up(share[0], tile[0]), divide_up(share[1], tile[1]), divide_up(share[2], tile[2])};
  hints.slabs = {.rim = rim,
                 .most_cells = std::max(most_cells(runtime, hints),
                                        largest_grid_tile_for_gpus(runtime) / hints.bytes_per_cell)};
  return {runtime, shape, hints};
}

}  // namespace

Mesh::Mesh(Runtime& runtime, const Problem& problem, int states)
    : problem_(problem),
      turn_(turn_for(problem.zones)),
      scheme_(make_scheme()),
      grid_(std::make_unique<TiledGrid>(runtime, partition_for(runtime, scheme_, states), scheme_.halo())) {}

void Mesh::allow_relaxation(GridField<double>& state) {
  Runtime& runtime = grid_->runtime();
  scheme_.motion = MeshMotion::ale;
  auto wider = std::make_unique<TiledGrid>(runtime, grid_->partition(), scheme_.halo());
  GridField<double> moved(*wider, state.components());
  submit_and_wait(runtime, [&] {
    for (std::size_t tile = 0; tile < wider->tiles().size(); ++tile) {
      const auto copy = [&, tile](std::span<const double> from, std::span<double> to) {
        const GridTile& source = grid_->tiles()[tile];
        const GridTile& target = wider->tiles()[tile];
        for (int component = 0; component < state.components(); ++component) {
          copy_cells(source.cells, &from[component * source.size], source.layout,
                     &to[component * target.size], target.layout);
        }
      };
      submit_on_host(runtime, copy, read(state[tile]), update(moved[tile]));
    }
  });
  discard(std::exchange(state, std::move(moved)));
  grid_ = std::move(wider);
  state.exchange_halos();
}

void discard(GridField<double> field) {
  Runtime& runtime = field.grid().runtime();
  // A task on a core would fetch an accelerator's tile.
  if (worker_mix(runtime).accelerators > 0) return;
  std::vector<Buffer<double>> tiles;
  for (const GridField<double> last = std::move(field); tiles.size() < last.grid().tiles().size();)
    tiles.push_back(last[tiles.size()]);
  // A buffer is freed by the last task that uses it, if that has yet to end.
  for (; !tiles.empty(); tiles.pop_back())
    submit_on_host(
        runtime, [](std::span<double> /*cells*/) {}, write(tiles.back()));
}

Scheme Mesh::make_scheme() const {
  // Too little to show in the total mass.
  constexpr double vacuum_share = 1e-15;
  Scheme scheme{
      .zones = to_grid(problem_.zones),
      .spacing = to_grid(Point{problem_.spacing(0), problem_.spacing(1), problem_.spacing(2)}),
      .gamma = problem_.gamma,
      .vacuum = std::numeric_limits<double>::infinity(),
      .damping = problem_.damping,
      .motion = problem_.motion == MeshMotion::automatic ? MeshMotion::lagrangian : problem_.motion};
  for (const Region& region : problem_.regions) {
    if (region.density) scheme.vacuum = std::min(scheme.vacuum, vacuum_share * *region.density);
  }
  const auto boundaries = to_grid(problem_.boundaries);
  for (int end = 0; end < 6; ++end) {
    if (boundaries[end / 2][end % 2] == Boundary::reflecting) scheme.walls |= 1 << end;
  }
  return scheme;
}

}  // namespace triga::hydro
