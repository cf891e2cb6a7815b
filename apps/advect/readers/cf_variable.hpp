#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apps/advect/readers/cf_coordinates.hpp"
#include "apps/advect/readers/read_problem.hpp"
#include "apps/advect/readers/surface.hpp"

namespace triga::advect {

using SharedNetcdf = std::shared_ptr<const formats::NetcdfReader>;

inline SharedNetcdf open_netcdf(const std::filesystem::path& path) {
  return std::make_shared<const formats::NetcdfReader>(path);
}

/// A NetCDF variable as a series of maps: one level of it, whatever the order of its dimensions.
class CfVariable {
 public:
  /// Whether `stored` has a y and an x dimension.
  static bool is_map(const formats::NetcdfReader& file, const Stored& stored);

  /// The level and the selections of `options` apply where it has such dimensions.
  CfVariable(SharedNetcdf file, const Stored& stored, const ReadOptions& options);

  [[nodiscard]] const formats::NetcdfReader& file() const { return *file_; }
  [[nodiscard]] const Stored& stored() const { return *stored_; }
  /// Its file and name.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool has_levels() const { return level_axis_.has_value(); }
  /// With the one value that `--level` picked; nothing if it picked none, or the file gives none.
  [[nodiscard]] std::optional<Coordinate> level() const;
  [[nodiscard]] std::int64_t records() const { return records_; }
  /// Nothing if the file does not give the records' times.
  [[nodiscard]] std::optional<Coordinate> time() const;

  /// These two are of y or x. There is no coordinate if the file gives no values along it.
  [[nodiscard]] const std::string& dimension(int axis) const { return stored_->dimensions[map_axes_[axis]]; }
  [[nodiscard]] const std::optional<Coordinate>& coordinate(int axis) const { return coordinates_[axis]; }
  /// The latitude and longitude of each cell, row by row; empty if the file does not give them.
  [[nodiscard]] std::vector<Place> centres() const;

  /// Finds the surface's cells in it, even if they are reversed or start at another longitude.
  void align_with(const Surface& surface);
  /// Whole rows of the surface, in its order. Missing values are NaN.
  [[nodiscard]] std::vector<double> rows(std::int64_t record, IndexRange rows) const;

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  void find_map_axes(const std::vector<Role>& roles, bool uses_centres);
  void separate_centres();
  void choose_indices(const std::vector<Role>& roles, const ReadOptions& options);
  void choose_level(std::vector<std::size_t> axes, std::optional<std::int64_t> level);
  [[nodiscard]] std::int64_t length(int axis) const { return stored_->shape[map_axes_[axis]]; }

  SharedNetcdf file_;
  const Stored* stored_;
  /// Of y and x among its dimensions.
  std::array<std::size_t, 2> map_axes_{};
  std::array<std::optional<Coordinate>, 2> coordinates_;
  std::optional<std::size_t> time_axis_;
  /// ERA5's `expver`, along which each value is given once and missing otherwise.
  std::optional<std::size_t> version_axis_;
  std::int64_t records_ = 1;
  std::optional<std::size_t> level_axis_;
  std::vector<std::int64_t> first_;
  std::array<std::vector<std::int64_t>, 2> places_;
};

/// Whether a coordinate of y or x is in degrees.
bool is_in_degrees(const Coordinate& coordinate);

}  // namespace triga::advect
