#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "apps/advect/problem.hpp"

namespace triga::advect {

inline constexpr double earth_radius_metres = 6'371'000;

/// The cells of a surface along one axis, in the order of the file.
struct SurfaceAxis {
  Coordinate coordinate;
  /// Degrees or metres. Longitudes are unwrapped, so that they run one way.
  std::vector<double> centres;
  std::vector<double> edges;
  /// It goes round the Earth, or from pole to pole.
  bool is_closed = false;

  [[nodiscard]] std::int64_t size() const { return std::ssize(centres); }
  [[nodiscard]] double direction() const { return edges.back() > edges.front() ? 1 : -1; }
};

/// A latitude-longitude grid on the Earth, or a rectangular one on a plane. Axis 0 is y, and axis 1 is x.
class Surface {
 public:
  /// `metres_per_unit` is 0 for degrees. A last longitude that repeats the first is dropped. Throws
  /// `InputError` with `file` before the cause.
  Surface(const std::string& file, Coordinate y, Coordinate x, std::array<double, 2> metres_per_unit);

  [[nodiscard]] bool is_sphere() const { return is_sphere_; }
  [[nodiscard]] const SurfaceAxis& operator[](int axis) const { return axes_[axis]; }
  /// In square metres.
  [[nodiscard]] double area(Index3 cell) const { return row_heights_[cell[0]] * column_widths_[cell[1]]; }
  [[nodiscard]] double largest_area() const;
  /// In metres, of the face below `cell` along `axis`. At a pole it is 0.
  [[nodiscard]] double face_length(int axis, Index3 cell) const {
    return axis == 1 ? row_lengths_[cell[0]] : edge_scales_[cell[0]] * column_widths_[cell[1]];
  }
  /// For each cell along `axis`, where `values` has its coordinate. Empty if they are not this axis's cells,
  /// in some order.
  [[nodiscard]] std::vector<std::int64_t> match(int axis, const std::vector<double>& values) const;

 private:
  bool is_sphere_;
  std::array<SurfaceAxis, 2> axes_;
  /// On the sphere, a row's height is its area over its length at the equator.
  std::vector<double> row_heights_;
  std::vector<double> row_lengths_;
  std::vector<double> column_widths_;
  std::vector<double> edge_scales_;
};

}  // namespace triga::advect
