#pragma once

#include <string>

#include "runtime/error.hpp"

namespace triga::dense {

class MissingLibrary : public Error {
 public:
  using Error::Error;
};

/// A shared library that is loaded by the first task to need it, and stays loaded. Linking the BLAS libraries
/// would add their start-up time and memory to every command.
class VendorLibrary {
 public:
  /// Throws `MissingLibrary`, which says that `package` provides the file.
  VendorLibrary(std::string file, const char* package);

  /// Throws `Error` if the library has no such function.
  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const;

  std::string file_;
  void* handle_;
};

/// OpenBLAS, set to use only the calling thread.
const VendorLibrary& openblas();

}  // namespace triga::dense

#define TRIGA_STRINGIFY(name) #name
/// The function of `library` that a header declares as `name`. Headers rename some by macro, as cuBLAS's
/// does.
#define TRIGA_FIND(library, name) (library).find<decltype(name)>(TRIGA_STRINGIFY(name))
