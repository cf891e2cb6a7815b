#include "codelets/dense/openblas.hpp"

#include <cblas.h>

#include "runtime/machine/address_space.hpp"

namespace triga::dense {

const SharedLibrary& openblas() {
  static const SharedLibrary library = [] {
    if (const auto space = AddressSpace::measure()) space->require(blas_library_bytes, "loading OpenBLAS");
    SharedLibrary loaded({openblas_file}, "OpenBLAS");
    TRIGA_FIND(loaded, openblas_set_num_threads)(1);
    return loaded;
  }();
  return library;
}

}  // namespace triga::dense
