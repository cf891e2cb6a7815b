#include "codelets/dense/vendor_library.hpp"

#include <dlfcn.h>

#include <utility>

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

}  // namespace triga::dense
