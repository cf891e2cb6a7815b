#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "apps/advect/readers/earth.hpp"
#include "apps/formats/netcdf/netcdf_reader.hpp"

namespace triga::advect {

/// What a CF `grid_mapping` variable says of where a grid lies.
struct GridMapping {
  enum class Kind : std::uint8_t { geographic, rotated, projected };

  /// The variable, which the output repeats.
  formats::NetcdfReader::Variable stored;
  Kind kind = Kind::geographic;
  Ellipsoid earth;
  /// Degrees east of Greenwich.
  double prime_meridian = 0;
  /// Metres in a unit of a projection's coordinates, or 0 if that is not known.
  double unit = 0;
  /// The place at (y, x), in metres or rotated degrees. Empty if the grid is latitude and longitude.
  std::function<Place(double, double)> locate;
};

/// The variable that `stored` names for its coordinate `x`; if it names none, all the file's grid mappings.
std::vector<const formats::NetcdfReader::Variable*> find_grid_mappings(
    const formats::NetcdfReader& file, const formats::NetcdfReader::Variable& stored, const std::string& x);

/// `units` are those of the grid's coordinates. Throws `InputError` if the mapping is unknown or incomplete,
/// unless `is_geographic` says that the coordinates look like latitude and longitude, which need none.
GridMapping read_grid_mapping(const formats::NetcdfReader& file,
                              const formats::NetcdfReader::Variable& mapping, const std::string& units,
                              bool is_geographic);

}  // namespace triga::advect
