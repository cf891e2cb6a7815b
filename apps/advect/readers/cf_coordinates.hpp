#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "apps/advect/problem.hpp"
#include "apps/formats/netcdf/netcdf_reader.hpp"

// Which of a NetCDF file's variables are the coordinates of another, by CF's rules and by the usual names.

namespace triga::advect {

using Stored = formats::NetcdfReader::Variable;

enum class Role : std::uint8_t { y, x, time, other };

std::string units_of(const Stored& stored);
std::string units_of(const Coordinate& coordinate);

/// One for each dimension of `stored`.
std::vector<Role> roles_of(const formats::NetcdfReader& file, const Stored& stored);
bool has_y_and_x(const std::vector<Role>& roles);
bool is_vertical(const formats::NetcdfReader& file, const std::string& dimension);
/// Whether it is a latitude, a longitude, or something that another variable names as its coordinate, its
/// bounds or its cells' sizes.
bool describes_grid(const formats::NetcdfReader& file, const Stored& stored);

// The next three give nothing if the file has no such thing.

const Stored* coordinate_along(const formats::NetcdfReader& file, const std::string& dimension);
/// The date of a variable that has no time dimension.
const Stored* scalar_time(const formats::NetcdfReader& file, const Stored& stored);
/// The latitude and longitude of each of its cells. Their last two dimensions are its y and x.
std::optional<std::array<const Stored*, 2>> auxiliary_coordinates(const formats::NetcdfReader& file,
                                                                  const Stored& stored);

/// `stored` has at most one dimension.
Coordinate read_coordinate(const formats::NetcdfReader& file, const Stored& stored);

/// Empty if there is none of that name.
std::string attribute_of(const formats::Attributes& attributes, std::string_view name);

}  // namespace triga::advect
