#include "codelets/dense/shared_blas.hpp"

#include <cblas.h>

#include "codelets/dense/openblas.hpp"
#include "runtime/support/log.hpp"

namespace triga::dense {

SingleThreadedBlas::SingleThreadedBlas() {
  if (!SharedLibrary::is_loaded(openblas_file)) return;
  const SharedLibrary library({openblas_file}, "OpenBLAS");
  threads_ = TRIGA_FIND(library, openblas_get_num_threads)();
  if (threads_ == 1) return;
  set_threads_ = TRIGA_FIND(library, openblas_set_num_threads);
  set_threads_(1);
}

SingleThreadedBlas::~SingleThreadedBlas() {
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
