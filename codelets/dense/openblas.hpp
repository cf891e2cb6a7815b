#pragma once

#include <optional>

#include "runtime/support/shared_library.hpp"

namespace triga::dense {

inline constexpr const char* openblas_file = "libopenblas.so.0";

/// OpenBLAS, set to use only the calling thread.
const SharedLibrary& openblas();

/// How many threads may be inside it at once. With many more, releases before 0.3.25 corrupt their buffers.
int openblas_callers();

/// Loads it once more, with buffers of its own for as many further callers. Nothing if the system refuses.
std::optional<SharedLibrary> copy_openblas();

}  // namespace triga::dense
