#pragma once

#include <cstdint>
#include <span>

#include "runtime/kernel/operand.hpp"

namespace triga::detail {

struct Engine;

/// Messages are part of the task graph: each waits for its buffer, and neither call blocks.
/// Two ranks must use different tags for the two directions, or StarPU takes one's request for its own and
/// crashes.
void send(Engine& engine, Storage& storage, int rank, std::int64_t tag);
void receive(Engine& engine, Storage& storage, int rank, std::int64_t tag);

/// Sends what a task reads to the owner of what it writes. Returns whether the task runs on this rank.
bool bring_to_owner(Engine& engine, const Codelet& codelet, std::span<const Operand> operands);

}  // namespace triga::detail
