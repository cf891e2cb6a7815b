#include "codelets/dense/shared_blas.hpp"

#include <cblas.h>
#include <dlfcn.h>

#include "codelets/dense/vendor_library.hpp"
#include "runtime/support/log.hpp"

namespace triga::dense {

BlasLoan::BlasLoan() {
  constexpr const char* file = "libopenblas.so.0";
  if (dlopen(file, RTLD_LAZY | RTLD_NOLOAD) == nullptr) return;
  const VendorLibrary library(file, "OpenBLAS");
  threads_ = TRIGA_FIND(library, openblas_get_num_threads)();
  if (threads_ == 1) return;
  set_threads_ = TRIGA_FIND(library, openblas_set_num_threads);
  set_threads_(1);
}

BlasLoan::~BlasLoan() {
  if (set_threads_ != nullptr) set_threads_(threads_);
}

void preload_blas() {
  try {
    openblas();
  } catch (const MissingLibrary& error) {
    log::info("{}", error.what());
  }
}

}  // namespace triga::dense
