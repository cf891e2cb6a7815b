#pragma once

#include "runtime/support/shared_library.hpp"

namespace triga::dense {

inline constexpr const char* openblas_file = "libopenblas.so.0";

/// OpenBLAS, set to use only the calling thread.
const SharedLibrary& openblas();

}  // namespace triga::dense
