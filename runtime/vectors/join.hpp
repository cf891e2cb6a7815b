#pragma once

#include <span>

#include "runtime/runtime.hpp"

namespace triga {
namespace detail {

/// Writes its first buffer with all the others, end to end. A part that is already in its place is not
/// copied.
extern const Codelet gather_join;

/// Submits it.
void submit_join(Runtime& runtime, const Buffer<double>& whole, std::span<const Buffer<double>> parts);

}  // namespace detail

/// The parts, end to end. One part is returned as it is.
Buffer<double> joined(Runtime& runtime, std::span<const Buffer<double>> parts);

}  // namespace triga
