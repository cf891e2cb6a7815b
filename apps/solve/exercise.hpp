#pragma once

#include <cstdint>

#include "runtime/runtime.hpp"

namespace triga::solve {

/// For calibration: runs every codelet of the solver on built-in problems of about `bytes`.
void exercise(Runtime& runtime, std::int64_t bytes);

}  // namespace triga::solve
