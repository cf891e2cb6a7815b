#include "runtime/support/shared_library.hpp"

#include <dlfcn.h>

namespace triga {

SharedLibrary::SharedLibrary(std::initializer_list<std::string> files, const char* package) {
  std::string first_failure;
  for (const std::string& file : files) {
    file_ = file;
    handle_ = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    if (first_failure.empty()) first_failure = file + " cannot be loaded (" + dlerror() + ")";
  }
  throw MissingLibrary(first_failure + "; install " + package + ", or put its folder in LD_LIBRARY_PATH");
}

bool SharedLibrary::is_loaded(const char* file) {
  return dlopen(file, RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

bool SharedLibrary::has(const char* name) const {
  return dlsym(handle_, name) != nullptr;
}

void* SharedLibrary::address_of(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw Error(file_ + " has no function " + name);
  return address;
}

}  // namespace triga
