#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "apps/advect/readers/surface.hpp"
#include "apps/formats/netcdf_reader.hpp"

namespace triga::advect {

using SharedNetcdf = std::shared_ptr<const formats::NetcdfReader>;

/// A NetCDF variable as a series of maps: one level of it, whatever the order of its dimensions.
class CfVariable {
 public:
  using Stored = formats::NetcdfReader::Variable;

  /// Whether `stored` has a y and an x dimension.
  static bool is_map(const formats::NetcdfReader& file, const Stored& stored);

  /// `level` applies if it has levels.
  CfVariable(SharedNetcdf file, const Stored& stored, std::optional<std::int64_t> level);

  /// Its file and name.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string attribute(const char* name) const { return file_->text(*stored_, name); }
  [[nodiscard]] bool has_levels() const { return has_levels_; }
  [[nodiscard]] std::int64_t records() const { return time_axis_ ? stored_->shape[*time_axis_] : 1; }
  /// Nothing if the file does not give the records' times.
  [[nodiscard]] std::optional<Coordinate> time() const;
  /// The grid that its coordinates describe.
  [[nodiscard]] Surface surface() const;

  /// Finds the surface's cells in it, even if they are reversed or start at another longitude.
  void align_with(const Surface& surface);
  /// Whole rows of the surface, in its order. Missing values are NaN.
  [[nodiscard]] std::vector<double> rows(std::int64_t record, IndexRange rows) const;

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  [[nodiscard]] std::optional<Coordinate> coordinate(std::size_t axis) const;

  SharedNetcdf file_;
  const Stored* stored_;
  /// Of y and x among its dimensions.
  std::array<std::size_t, 2> map_axes_{};
  std::optional<std::size_t> time_axis_;
  bool has_levels_ = false;
  std::vector<std::int64_t> first_;
  std::array<std::vector<std::int64_t>, 2> places_;
};

/// Empty if it has none of that name.
std::string attribute_of(const Coordinate& coordinate, std::string_view name);

}  // namespace triga::advect
