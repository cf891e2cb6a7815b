#pragma once

#include <cstdint>
#include <vector>

#include "runtime/io/file.hpp"

namespace triga::formats {

/// How long a classic NetCDF file must be; 0 for any other kind. Throws `InputError` if its header is
/// damaged. libnetcdf believes a header's counts and names, and reads zeros where such a file is cut off.
std::int64_t classic_netcdf_length(const io::File& file);

/// Where a classic NetCDF file has its values, which are big-endian.
struct ClassicLayout {
  /// Of each variable, or of its first record.
  std::vector<std::int64_t> offsets;
  /// From one record of a variable to the next.
  std::int64_t record_bytes = 0;
};

/// Of a sound file in the 64-bit offset format.
ClassicLayout classic_netcdf_layout(const io::File& file);

}  // namespace triga::formats
