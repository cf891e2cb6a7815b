#pragma once

#include <cstdint>

#include "runtime/io/file.hpp"

namespace triga::formats {

/// How long a classic NetCDF file must be; 0 for any other kind. Throws `InputError` if its header is
/// damaged. libnetcdf believes a header's counts and names, and reads zeros where such a file is cut off.
std::int64_t classic_netcdf_length(const io::File& file);

}  // namespace triga::formats
