#include "apps/formats/netcdf/netcdf_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <utility>

#include "runtime/error.hpp"

namespace triga::formats {
namespace {

void* open_library() {
  std::string cause;
  // The one that the build found; then those of another machine, to which the program may have been carried.
  for (const char* name : {TRIGA_NETCDF_LIBRARY, "libnetcdf.so", "libnetcdf.so.22", "libnetcdf.so.19"}) {
    if (void* library = dlopen(name, RTLD_LAZY | RTLD_LOCAL)) return library;
    if (cause.empty()) cause = dlerror();
  }
  throw Error(fmt::format(
      "NetCDF files need libnetcdf (on Debian, libnetcdf-dev), which cannot be loaded: {}", cause));
}

/// HDF5 prints every attribute that libnetcdf looks for in vain. libnetcdf stops that on its first thread
/// only.
void silence_hdf5(void* library) {
  using SetHandler = int (*)(std::int64_t stack, void* handler, void* data);
  if (void* symbol = dlsym(library, "H5Eset_auto2"))
    reinterpret_cast<SetHandler>(symbol)(0, nullptr, nullptr);
}

}  // namespace

void* netcdf_symbol(const char* name) {
  static void* const library = open_library();
  thread_local bool is_silenced = false;
  if (!std::exchange(is_silenced, true)) silence_hdf5(library);
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) throw Error(fmt::format("the installed libnetcdf has no {}", name));
  return symbol;
}

}  // namespace triga::formats
