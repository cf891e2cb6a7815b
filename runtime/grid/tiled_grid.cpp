#include "runtime/tiled_grid.hpp"

#include <fmt/core.h>

#include <numeric>
#include <utility>

#include "runtime/error.hpp"
#include "runtime/grid/halo_plan.hpp"

namespace triga {
namespace {

/// Rows of a 3D tile are short, so they are aligned less than its planes.
constexpr std::int64_t row_alignment = 4;

std::int64_t round_up(std::int64_t size, std::int64_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

}  // namespace

GridTile lay_out_tile(const Box& cells, int dimensions, int halo) {
  GridTile tile{.cells = cells, .padded = cells};
  std::int64_t stride = 1;
  for (int axis = dimensions - 1; axis >= 0; --axis) {
    tile.padded[axis] = {cells[axis].begin - halo, cells[axis].end + halo};
    tile.layout.strides[axis] = stride;
    const std::int64_t length = tile.padded[axis].size();
    // A plane stays a whole number of rows, so that one stride leads through all the rows of a tile.
    stride = axis == 2 ? round_up(length, row_alignment)
                       : round_up(stride * length, std::lcm(stride, std::int64_t{GridTile::alignment}));
  }
  tile.layout.offset = GridTile::alignment - tile.layout(tile.padded.first());
  tile.size = stride + 2 * GridTile::alignment;
  return tile;
}

TiledGrid::TiledGrid(Runtime& runtime, GridPartition partition, int halo)
    : runtime_(runtime), partition_(std::move(partition)), halo_(halo) {
  if (halo < 0) throw Error(fmt::format("a halo cannot be {} cells wide", halo));
  for_each_cell(partition_.places_in(partition_.share_of(runtime.ranks().rank())), [&](Index3 place) {
    tiles_.push_back(lay_out_tile(partition_.cells_of(place), shape().dimensions, halo));
    tiles_.back().place = place;
  });
  const TileHints& hints = partition_.hints();
  std::vector<double> bytes;
  std::vector<double> items;
  for (const GridTile& tile : tiles_) {
    bytes.push_back(static_cast<double>(tile.size * hints.bytes_per_cell));
    items.push_back(static_cast<double>(tile.cells.size()) * hints.items_per_cell);
  }
  homes_ = Homes(runtime, std::move(bytes));
  if (hints.codelet != nullptr) homes_.foresee(runtime, *hints.codelet, items);
  plan_ = std::make_shared<detail::HaloPlan>(*this);
}

void TiledGrid::enrol(std::weak_ptr<void> field, std::function<void(const TiledGrid&)> move) const {
  std::erase_if(fields_, [](const auto& entry) { return entry.first.expired(); });
  fields_.emplace_back(std::move(field), std::move(move));
}

void TiledGrid::rebalance(std::span<const double> speeds) {
  TiledGrid next(runtime_, GridPartition(runtime_, shape(), partition_.hints(), speeds), halo_);
  const int rank = runtime_.ranks().rank();
  if (!runtime_.ranks().any(next.partition_.share_of(rank).along != partition_.share_of(rank).along)) return;
  for (const auto& [field, move] : fields_) {
    if (!field.expired()) move(next);
    // So that only one field at a time is held twice.
    runtime_.wait();
  }
  partition_ = next.partition_;
  tiles_ = next.tiles_;
  homes_ = next.homes_;
  plan_ = next.plan_;
}

std::int64_t TiledGrid::elements() const {
  std::int64_t sum = 0;
  for (const GridTile& tile : tiles_) sum += tile.size;
  return sum;
}

Balancer TiledGrid::make_balancer(std::function<void()> after_move) {
  const auto load = [this] {
    // Each field is cleared, and then copied.
    constexpr double seconds_per_byte = 1e-9;
    const auto cells = static_cast<double>(partition_.share_of(runtime_.ranks().rank()).size());
    return Balancer::Load{cells,
                          cells * static_cast<double>(partition_.hints().bytes_per_cell) * seconds_per_byte};
  };
  return {runtime_, load, [this, after_move = std::move(after_move)](std::span<const double> speeds) {
            rebalance(speeds);
            if (after_move) after_move();
          }};
}

bool TiledGrid::touches(const Box& box) const {
  if (tiles_.empty()) return false;
  Box region = tiles_.front().padded;
  for (int axis = 0; axis < 3; ++axis) region[axis].end = tiles_.back().padded[axis].end;
  return !images(box, region).empty();
}

std::vector<Box> TiledGrid::images(const Box& box, const Box& region) const {
  Box periods = Box::of({1, 1, 1});
  for (int axis = 0; axis < shape().dimensions; ++axis) {
    const std::int64_t reach = halo_ / shape().cells[axis] + 1;
    if (shape().edges[axis] == Edge::periodic) periods[axis] = {-reach, reach + 1};
  }
  std::vector<Box> found;
  for_each_cell(periods, [&](Index3 period) {
    Box image = box;
    for (int axis = 0; axis < 3; ++axis) image = shifted(image, axis, period[axis] * shape().cells[axis]);
    if (!overlap(image, region).empty()) found.push_back(image);
  });
  return found;
}

}  // namespace triga
