#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "apps/formats/numpy/number_array.hpp"

namespace triga::formats {

/// Numbers in the caller's memory, in any layout. They must outlive whatever is opened on them.
struct MemoryArray {
  /// For messages.
  std::string name;
  const char* first = nullptr;
  NumberType type;
  std::vector<std::int64_t> shape;
  /// In bytes; any may be zero or negative.
  std::vector<std::int64_t> strides;

  /// Whether the first axis runs faster through memory than the last.
  [[nodiscard]] bool prefers_fortran_order() const;
};

/// The elements as if they lay side by side, in the order that they prefer. Several threads may read at once.
std::shared_ptr<ByteSource> open_bytes(const MemoryArray& array);

NumberArray open_array(const MemoryArray& array);

/// One or more arrays of one shape and type, along a new first axis. Throws `InputError` if they differ.
NumberArray open_stack(const std::string& name, std::span<const MemoryArray> layers);

}  // namespace triga::formats
