#pragma once

#include <initializer_list>
#include <string>

#include "runtime/error.hpp"

namespace triga {

class MissingLibrary : public Error {
 public:
  using Error::Error;
};

/// A library that is loaded on first use, and stays loaded. Linking it would add its start-up time and memory
/// to every command.
class SharedLibrary {
 public:
  /// Loads the first of `files` that it can. Throws `MissingLibrary`, which says to install `package`.
  SharedLibrary(std::initializer_list<std::string> files, const char* package);

  /// Whether this process has that file already.
  static bool is_loaded(const char* file);

  /// The libraries that it links are searched too.
  [[nodiscard]] bool has(const char* name) const;
  /// Throws `Error` if the library has no such function.
  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const;

  std::string file_;
  void* handle_ = nullptr;
};

}  // namespace triga

#define TRIGA_STRINGIFY(name) #name
/// The function of `library` that a header declares as `name`. Headers rename some by macro, as cuBLAS's
/// does.
#define TRIGA_FIND(library, name) (library).find<decltype(name)>(TRIGA_STRINGIFY(name))
