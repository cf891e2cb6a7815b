#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/tiled_grid.hpp"

namespace triga {

/// A `double` or `float` for each cell of a grid, as a buffer for each of this rank's tiles. A field of
/// several components keeps them one after another, `GridTile::size` apart, and exchanges their halos
/// together.
template <class Real>
class GridField {
 public:
  /// Collective. It starts as zeros, which the workers write, so that they touch its memory first.
  explicit GridField(const TiledGrid& grid, int components = 1);
  ~GridField();
  GridField(GridField&& other) noexcept;
  GridField& operator=(GridField&& other) noexcept;

  [[nodiscard]] const TiledGrid& grid() const { return *grid_; }
  [[nodiscard]] int components() const { return components_; }
  const Buffer<Real>& operator[](std::size_t tile) const { return tiles_[tile]; }

  /// Collective. Submits the tasks and messages that fill every halo, corners included, and does not wait. A
  /// later task on a tile waits only for the tiles near it.
  void exchange_halos();

  /// Submits copies of all of `other`, which is on the same grid.
  void assign(const GridField& other);

  /// Puts the values of `box`, given in C order, wherever this rank holds those cells, halos included. Along
  /// an axis that is not periodic, `box` may reach beyond the grid.
  void store(const Box& box, std::span<const double> values, int component = 0);

  /// Collective. The values of `box` in C order on rank 0, and nothing on the others.
  [[nodiscard]] std::vector<Real> gather(const Box& box, int component = 0) const;

 private:
  struct Exchange;

  void move_to(const TiledGrid& next);

  /// Where the grid finds this field, which may itself be moved.
  std::shared_ptr<GridField*> address_;
  const TiledGrid* grid_;
  int components_;
  std::vector<Buffer<Real>> tiles_;
  std::unique_ptr<Exchange> exchange_;
};

}  // namespace triga
