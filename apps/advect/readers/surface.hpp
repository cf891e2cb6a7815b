#pragma once

#include <memory>
#include <optional>

#include "apps/advect/readers/grid_mapping.hpp"
#include "apps/advect/readers/metrics.hpp"

namespace triga::advect {

/// A horizontal grid, whatever convention described it: its axes, the true sizes of its cells, and where they
/// lie on the Earth. Axis 0 is y, and axis 1 is x.
class Surface {
 public:
  /// A projected or rotated `mapping` places the cells; otherwise `centres` does, if it is not empty. With
  /// neither, axes in degrees are latitude and longitude, and axes in metres span a plane.
  Surface(SurfaceAxes axes, std::optional<GridMapping> mapping, std::vector<Place> centres);

  [[nodiscard]] const SurfaceAxis& operator[](int axis) const { return axes_[axis]; }
  [[nodiscard]] Index3 shape() const { return {axes_[0].size(), axes_[1].size(), 1}; }
  /// Whether the axes are latitude and longitude, about the Earth's pole or another.
  [[nodiscard]] bool is_in_degrees() const { return axes_[0].kind == SurfaceAxis::Kind::latitude; }
  [[nodiscard]] bool is_on_earth() const { return is_in_degrees() || curvilinear_; }
  [[nodiscard]] const Ellipsoid& earth() const { return earth_; }
  [[nodiscard]] const std::optional<GridMapping>& mapping() const { return mapping_; }

  [[nodiscard]] const Metrics& metrics() const { return *metrics_; }
  /// Null if y and x point north and east, or the surface is a plane.
  [[nodiscard]] const CurvilinearMetrics* curvilinear() const { return curvilinear_.get(); }
  /// Of a cell's centre, on a surface that is on the Earth.
  [[nodiscard]] Place place(Index3 cell) const;
  /// False for the cells of a map that reach beyond the Earth.
  [[nodiscard]] bool has(Index3 cell) const;

 private:
  SurfaceAxes axes_;
  std::optional<GridMapping> mapping_;
  Ellipsoid earth_;
  std::shared_ptr<const CurvilinearMetrics> curvilinear_;
  std::shared_ptr<const Metrics> metrics_;
};

}  // namespace triga::advect
