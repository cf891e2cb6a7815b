#pragma once

#include <netcdf.h>

#include "runtime/support/shared_library.hpp"

namespace triga::formats {

/// libnetcdf brings some forty libraries with it, which would slow every start, so it is loaded on first use.
const SharedLibrary& netcdf_library();

}  // namespace triga::formats

/// A function of libnetcdf, as in `TRIGA_NC(nc_close)(id)`.
#define TRIGA_NC(function) TRIGA_FIND(::triga::formats::netcdf_library(), function)
