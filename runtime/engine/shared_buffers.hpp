#pragma once

#include <span>
#include "runtime/engine/engine.hpp"

namespace triga::detail {

/// Sends what a task reads to the owner of what it writes. Returns whether the task runs on this rank.
bool bring_to_owner(Engine& engine, const Codelet& codelet, std::span<const Operand> operands);

}  // namespace triga::detail
