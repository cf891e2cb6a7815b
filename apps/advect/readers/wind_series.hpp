#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "apps/advect/readers/calendar.hpp"
#include "apps/advect/readers/cf_variable.hpp"
#include "apps/advect/readers/read_problem.hpp"

namespace triga::advect {

/// One component of the wind at one time.
struct WindMap {
  std::shared_ptr<CfVariable> variable;
  std::int64_t record = 0;
  /// Metres a second in one of its units.
  double unit = 1;
  /// From the origin of the series; NaN if the file does not say.
  double seconds = 0;
};

/// The wind from all the files that have it.
struct WindSeries {
  /// Northward or along y, then eastward or along x; in order of time.
  std::vector<std::array<WindMap, 2>> records;
  /// The unit of the time that the second component's `seconds` count, and its attributes.
  TimeUnit clock;
  formats::Attributes time_attributes;
  /// One record blows throughout the run.
  bool is_steady = false;

  [[nodiscard]] std::int64_t size() const { return std::ssize(records); }
  [[nodiscard]] double seconds(std::int64_t record) const { return records[record][1].seconds; }
  /// The variable whose grid the run takes.
  [[nodiscard]] const CfVariable& first() const { return *records[0][1].variable; }
};

/// Whether `stored` is a component of the wind, or would be if `options` did not name another.
bool is_wind(const Stored& stored, const ReadOptions& options);

/// The files that hold the winds. A word after `--wind` that names the input is moved to its place in
/// `options`.
std::vector<SharedNetcdf> open_winds(ReadOptions& options);

/// Nothing if its attributes and its name do not say.
std::optional<WindAxes> axes_of(const Stored& wind);

/// Throws `InputError`, listing the files' variables, if a component is absent.
WindSeries find_winds(std::span<const SharedNetcdf> files, const ReadOptions& options);

}  // namespace triga::advect
