#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "apps/advect/problem.hpp"

namespace triga::advect {

/// Gives whole rows of a map. Missing values are NaN.
using MapRows = std::function<std::vector<double>(IndexRange rows)>;

/// The cells that the fluid does not reach. Copies share them.
class Land {
 public:
  /// None.
  Land() = default;
  /// `cells` go row by row.
  Land(std::vector<bool> cells, std::int64_t width);

  [[nodiscard]] bool empty() const { return !cells_; }
  [[nodiscard]] bool contains(Index3 cell) const { return cells_ && (*cells_)[cell[0] * width_ + cell[1]]; }
  /// Makes its cells NaN in whole rows of a map.
  void mask(IndexRange rows, std::span<double> values) const;

 private:
  std::shared_ptr<const std::vector<bool>> cells_;
  std::int64_t width_ = 0;
};

/// A tracer's first values. On land and where `rows` has none, a density is 0, and a mixing ratio is like the
/// nearest cell that has a value, so that its neighbours see no jump.
Array starting_values(const std::string& name, MapRows rows, const Index3& shape, const Land& land, Form form,
                      bool warns);

}  // namespace triga::advect
