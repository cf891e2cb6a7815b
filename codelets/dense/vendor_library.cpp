#include "codelets/dense/vendor_library.hpp"

#include <cblas.h>
#include <dlfcn.h>

#include <utility>

#include "runtime/machine/address_space.hpp"

namespace triga::dense {

VendorLibrary::VendorLibrary(std::string file, const char* package)
    : file_(std::move(file)), handle_(dlopen(file_.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ != nullptr) return;
  throw MissingLibrary(file_ + " cannot be loaded (" + dlerror() + "); install " + package +
                       ", or put its folder in LD_LIBRARY_PATH");
}

void* VendorLibrary::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw Error(file_ + " has no function " + name);
  return address;
}

const VendorLibrary& openblas() {
  static const VendorLibrary library = [] {
    if (const auto space = AddressSpace::measure()) space->require(blas_library_bytes, "loading OpenBLAS");
    VendorLibrary loaded("libopenblas.so.0", "OpenBLAS");
    TRIGA_FIND(loaded, openblas_set_num_threads)(1);
    return loaded;
  }();
  return library;
}

}  // namespace triga::dense
