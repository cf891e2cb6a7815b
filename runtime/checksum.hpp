#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace triga {

/// XXH3, which is the same in every build, and about as fast as memory.
std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed = 0);

template <class T>
std::uint64_t checksum(std::span<T> values, std::uint64_t seed = 0) {
  return checksum(std::span<const std::byte>(std::as_bytes(values)), seed);
}

}  // namespace triga
