#pragma once

#include "runtime/runtime.hpp"

namespace triga::krylov {

/// For calibration: runs the codelets of a `Basis` of about so many bytes.
void exercise(Runtime& runtime, std::int64_t bytes);

}  // namespace triga::krylov
