#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "apps/formats/distributed_array.hpp"
#include "runtime/io/output_file.hpp"

namespace triga::formats {

/// An array, and where its first cell goes in a file.
struct PlacedArray {
  DistributedArray array;
  std::int64_t offset = 0;
};

/// Collective. Writes arrays in C order into the temporary file of rank 0's `output`, which must exist, and
/// returns their CRC-32s. The ranks write their own parts, if these are large and all of them reach that
/// file. Otherwise rank 0 writes all. Afterwards it may add to the file, and commit it.
std::vector<std::uint32_t> write_arrays(Runtime& runtime, const std::optional<io::OutputFile>& output,
                                        std::span<const PlacedArray> arrays);

}  // namespace triga::formats
