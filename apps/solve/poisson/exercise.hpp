#pragma once

#include <cstdint>

#include "runtime/runtime.hpp"

namespace triga::solve::poisson {

/// For calibration: runs every codelet of assembly and domain decomposition on boxes of about `bytes`.
void exercise(Runtime& runtime, std::int64_t bytes);

}  // namespace triga::solve::poisson
