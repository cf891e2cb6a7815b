#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/formats/streams/byte_source.hpp"

namespace triga::formats {

struct NpyHeader {
  /// As NumPy spells it, such as `<f8`.
  std::string type;
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
  std::int64_t data_offset = 0;
};

/// Throws `InputError` if the header is damaged or describes records or pickled objects.
NpyHeader read_npy_header(ByteSource& source);

/// Everything that comes before the data of an array.
std::string format_npy_header(std::string_view type, std::span<const std::int64_t> shape,
                              bool fortran_order = false);

/// As Python prints it: `(2, 3)` or `(3,)`.
std::string format_shape(std::span<const std::int64_t> shape);

}  // namespace triga::formats
