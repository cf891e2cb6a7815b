#pragma once

#include <netcdf.h>

namespace triga::formats {

/// libnetcdf brings some forty libraries with it, which would slow every start, so it is loaded on first use.
/// Throws `Error` if it is not installed.
void* netcdf_symbol(const char* name);

}  // namespace triga::formats

/// A function of libnetcdf, as in `TRIGA_NC(nc_close)(id)`.
#define TRIGA_NC(function) reinterpret_cast<decltype(&function)>(::triga::formats::netcdf_symbol(#function))
