#pragma once

#include "runtime/buffer.hpp"

namespace triga {
namespace detail {
void fetch_to_host(Storage& storage);
}

/// Brings a buffer to main memory as soon as the tasks so far have written it, and returns at once. A device
/// sends data only between its tasks, so views of many buffers would otherwise wait for one task each.
template <class T>
void fetch_to_host(const Buffer<T>& buffer) {
  if (buffer.storage()) detail::fetch_to_host(*buffer.storage());
}

}  // namespace triga
