#pragma once

#include <memory>
#include <span>
#include <vector>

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

/// One component of the wind, from all the files that have it, in order of time.
struct WindSeries {
  std::vector<WindMap> maps;
  /// The attributes of the time that `WindMap::seconds` counts, and the seconds in its unit.
  formats::Attributes time_attributes;
  double time_unit = 1;
  double origin = 0;
  std::string unread_origin;
};

/// Throws `InputError` unless `variable`'s times, whose `TimeUnit` has `unread_origin`, compare with
/// `series`.
void require_known_origins(const WindSeries& series, const CfVariable& variable,
                           const std::string& unread_origin);

/// Whether `stored` is the wind along `axis`, which is 0 for north and 1 for east.
bool is_wind(const formats::NetcdfReader& file, const CfVariable::Stored& stored, int axis,
             const ReadOptions& options);

/// Throws `InputError`, listing the files' variables, if there is no such wind.
WindSeries find_wind(std::span<const SharedNetcdf> files, int axis, const ReadOptions& options);

}  // namespace triga::advect
