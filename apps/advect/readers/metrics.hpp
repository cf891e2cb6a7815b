#pragma once

#include <array>
#include <functional>
#include <vector>

#include "apps/advect/readers/earth.hpp"
#include "apps/advect/readers/surface_axis.hpp"

namespace triga::advect {

/// y and x.
using SurfaceAxes = std::array<SurfaceAxis, 2>;

/// The true sizes of a surface's cells. They are NaN where a map leaves the Earth.
class Metrics {
 public:
  virtual ~Metrics() = default;

  /// In square metres.
  [[nodiscard]] virtual double area(Index3 cell) const = 0;
  [[nodiscard]] virtual double largest_area() const = 0;
  /// In metres, of the face below `cell` along `axis`. At a pole it is 0.
  [[nodiscard]] virtual double face_length(int axis, Index3 cell) const = 0;
};

/// Cells between parallels and meridians, or rectangles on a plane. It stores nothing for each cell.
class RectilinearMetrics final : public Metrics {
 public:
  RectilinearMetrics(const SurfaceAxes& axes, const Ellipsoid& earth);

  [[nodiscard]] double area(Index3 cell) const override {
    return row_heights_[cell[0]] * column_widths_[cell[1]];
  }
  [[nodiscard]] double largest_area() const override;
  [[nodiscard]] double face_length(int axis, Index3 cell) const override {
    return axis == 1 ? row_lengths_[cell[0]] : edge_scales_[cell[0]] * column_widths_[cell[1]];
  }

 private:
  /// On the Earth, a row's height is its area over its length at the equator.
  std::vector<double> row_heights_;
  std::vector<double> row_lengths_;
  std::vector<double> column_widths_;
  std::vector<double> edge_scales_;
};

/// The northward and eastward components of a unit vector.
using Direction = std::array<double, 2>;

/// Quadrilaterals that lie anywhere on the Earth, and need not be rectangles.
class CurvilinearMetrics final : public Metrics {
 public:
  /// `locate(y, x)` gives the place of a point of `axes`.
  CurvilinearMetrics(const SurfaceAxes& axes, const Ellipsoid& earth,
                     const std::function<Place(double, double)>& locate);
  /// From the cells' centres, row by row. The corners are midway between them.
  CurvilinearMetrics(const SurfaceAxes& axes, const Ellipsoid& earth, std::vector<Place> centres);

  [[nodiscard]] double area(Index3 cell) const override;
  [[nodiscard]] double largest_area() const override;
  [[nodiscard]] double face_length(int axis, Index3 cell) const override;

  [[nodiscard]] Place place(Index3 cell) const { return centres_[cell[0] * shape_[1] + cell[1]]; }
  /// In which the coordinates y and x grow at a cell's centre.
  [[nodiscard]] const std::array<Direction, 2>& directions(Index3 cell) const {
    return directions_[cell[0] * shape_[1] + cell[1]];
  }
  /// Whether the last faces along x are the first, as on a map of the whole Earth.
  [[nodiscard]] bool is_closed() const;

 private:
  [[nodiscard]] const Point& corner(std::int64_t row, std::int64_t column) const {
    return corners_[row * (shape_[1] + 1) + column];
  }
  void find_directions(const SurfaceAxes& axes);

  Index3 shape_;
  std::vector<Place> centres_;
  std::vector<Point> corners_;
  std::vector<std::array<Direction, 2>> directions_;
};

}  // namespace triga::advect
