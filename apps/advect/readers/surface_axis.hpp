#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "apps/advect/problem.hpp"

namespace triga::advect {

/// The cells of a surface along one axis.
struct SurfaceAxis {
  enum class Kind : std::uint8_t { latitude, longitude, length };

  /// Of a cell's width: how far coordinates that were rounded for a file may be from the true ones.
  static constexpr double tolerance = 0.02;

  /// The cells keep the order of the file, but a last longitude that repeats the first is dropped, and with
  /// `joins_at_seam` a region that was cut at the seam is put together. Throws `InputError` with `file`
  /// before the cause.
  SurfaceAxis(const std::string& file, Coordinate given, Kind measure, double size_of_unit,
              bool joins_at_seam);

  [[nodiscard]] std::int64_t size() const { return std::ssize(centres); }
  [[nodiscard]] double direction() const { return edges.back() > edges.front() ? 1 : -1; }
  /// For each cell, where `values` has its coordinate. Empty if they are not these cells, in some order.
  [[nodiscard]] std::vector<std::int64_t> match(const std::vector<double>& values, double size_of_unit) const;
  /// For each cell, where the file that gave the axis has it.
  [[nodiscard]] std::vector<std::int64_t> stored_order() const;

  Coordinate coordinate;
  Kind kind;
  /// Degrees or metres in a unit of `coordinate`.
  double unit;
  /// Degrees or metres. Longitudes are unwrapped, so that they run one way.
  std::vector<double> centres;
  std::vector<double> edges;
  /// It goes round the Earth, or from pole to pole.
  bool is_closed = false;
  /// Where the file has the first cell.
  std::int64_t first_stored = 0;
};

}  // namespace triga::advect
