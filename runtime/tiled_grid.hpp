#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/balance.hpp"
#include "runtime/box.hpp"
#include "runtime/grid_partition.hpp"
#include "runtime/homes.hpp"

namespace triga {
namespace detail {
struct HaloPlan;
}

/// A box of cells with a halo around it, which one buffer of each field holds.
struct GridTile {
  /// Planes (in 2D, rows) start on multiples of this many elements, and a buffer has as many to spare at each
  /// end. A loop over part of a plane may therefore be rounded outwards to whole vectors.
  static constexpr int alignment = 16;

  Index3 place;
  Box cells;
  /// `cells` and the halo. It is not wrapped round, so it may reach beyond the grid.
  Box padded;
  Layout layout;
  /// Elements in a buffer.
  std::int64_t size = 0;

  /// For kernels, which take 32-bit numbers: the element of the first of `cells`, and so on.
  [[nodiscard]] std::int32_t first() const { return static_cast<std::int32_t>(layout(cells.first())); }
  [[nodiscard]] std::int32_t extent(int axis) const { return static_cast<std::int32_t>(cells[axis].size()); }
  [[nodiscard]] std::int32_t stride(int axis) const {
    return static_cast<std::int32_t>(layout.strides[axis]);
  }
  /// A box of the grid, counted from the first of `cells`.
  [[nodiscard]] Box within(Box box) const {
    for (int axis = 0; axis < 3; ++axis) box = shifted(box, axis, -cells[axis].begin);
    return box;
  }
};

/// The layout of a tile with `halo` cells on each side of each of its first `dimensions` axes.
GridTile lay_out_tile(const Box& cells, int dimensions, int halo);

/// This rank's tiles of a grid of 1 to 3 dimensions. See docs/grid.md.
class TiledGrid {
 public:
  /// The halo may be wider than a tile, and than the grid.
  TiledGrid(Runtime& runtime, GridPartition partition, int halo);
  /// Collective.
  TiledGrid(Runtime& runtime, const GridShape& shape, int halo)
      : TiledGrid(runtime, GridPartition(runtime, shape), halo) {}
  /// Fields refer to their grid.
  TiledGrid(const TiledGrid&) = delete;
  TiledGrid& operator=(const TiledGrid&) = delete;

  [[nodiscard]] Runtime& runtime() const { return runtime_; }
  [[nodiscard]] const GridPartition& partition() const { return partition_; }
  [[nodiscard]] const GridShape& shape() const { return partition_.shape(); }
  [[nodiscard]] int halo() const { return halo_; }
  [[nodiscard]] const std::vector<GridTile>& tiles() const { return tiles_; }
  /// The elements of one field on this rank.
  [[nodiscard]] std::int64_t elements() const;
  /// Whether this rank's tiles or their halos hold any cell of `box`.
  [[nodiscard]] bool touches(const Box& box) const;
  /// The copies of `box`, moved by whole periods, that meet `region`.
  [[nodiscard]] std::vector<Box> images(const Box& box, const Box& region) const;
  [[nodiscard]] const Homes& homes() const { return homes_; }
  [[nodiscard]] const detail::HaloPlan& halo_plan() const { return *plan_; }

  /// Collective. Cuts the grid again, with shares in proportion to the ranks' `speeds`, and moves every field
  /// on it. Their tiles and buffers change; halos within the grid then hold their neighbours' current cells.
  void rebalance(std::span<const double> speeds);
  /// Collective. One that calls `rebalance` when the ranks' measured speeds ask for it, and then
  /// `after_move`.
  Balancer make_balancer(std::function<void()> after_move = {});
  /// Has `rebalance` call `move` with the grid as it is to be, for as long as `field` lives.
  void enrol(std::weak_ptr<void> field, std::function<void(const TiledGrid&)> move) const;

 private:
  Runtime& runtime_;
  GridPartition partition_;
  int halo_;
  std::vector<GridTile> tiles_;
  Homes homes_;
  std::shared_ptr<const detail::HaloPlan> plan_;
  mutable std::vector<std::pair<std::weak_ptr<void>, std::function<void(const TiledGrid&)>>> fields_;
};

}  // namespace triga
