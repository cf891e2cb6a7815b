#pragma once

#include <cstdint>

#include "apps/formats/file.hpp"

namespace triga::formats {

/// How long a classic NetCDF file, open as `id`, must be; 0 for NetCDF-4. libnetcdf does not check this, and
/// reads zeros where such a file is cut off.
std::int64_t classic_netcdf_length(int id, const File& file);

}  // namespace triga::formats
