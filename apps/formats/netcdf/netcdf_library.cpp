#include "apps/formats/netcdf/netcdf_library.hpp"

#include <cstdint>
#include <utility>

namespace triga::formats {
namespace {

/// HDF5 prints every attribute that libnetcdf looks for in vain. libnetcdf stops that on its first thread
/// only.
void silence_hdf5(const SharedLibrary& library) {
  using SetHandler = int(std::int64_t stack, void* handler, void* data);
  constexpr const char* name = "H5Eset_auto2";
  if (library.has(name)) library.find<SetHandler>(name)(0, nullptr, nullptr);
}

}  // namespace

const SharedLibrary& netcdf_library() {
  // The others are those of another machine, to which the program may have been carried.
  static const SharedLibrary library(
      {TRIGA_NETCDF_FILES, "libnetcdf.so", "libnetcdf.so.22", "libnetcdf.so.19"},
      "libnetcdf for NetCDF files");
  thread_local bool is_silenced = false;
  if (!std::exchange(is_silenced, true)) silence_hdf5(library);
  return library;
}

}  // namespace triga::formats
