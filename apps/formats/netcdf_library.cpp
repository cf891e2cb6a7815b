#include "apps/formats/netcdf_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "runtime/error.hpp"

namespace triga::formats {
namespace {

void* open_library() {
  // The one that the build found; then those of another machine, to which the program may have been carried.
  for (const char* name : {TRIGA_NETCDF_LIBRARY, "libnetcdf.so", "libnetcdf.so.22", "libnetcdf.so.19"}) {
    if (void* library = dlopen(name, RTLD_LAZY | RTLD_LOCAL)) return library;
  }
  throw Error("NetCDF files need libnetcdf, which cannot be loaded; install it (on Debian, libnetcdf-dev)");
}

}  // namespace

void* netcdf_symbol(const char* name) {
  static void* const library = open_library();
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) throw Error(fmt::format("the installed libnetcdf has no {}", name));
  return symbol;
}

}  // namespace triga::formats
