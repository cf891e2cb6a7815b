#pragma once

#include "runtime/codelet.hpp"

namespace triga::detail {

/// Writes its first buffer with all the others, end to end. A part that is already in its place is not
/// copied.
extern const Codelet gather_join;

}  // namespace triga::detail
