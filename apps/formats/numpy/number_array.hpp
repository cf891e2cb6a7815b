#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "apps/formats/streams/byte_source.hpp"

namespace triga::formats {

struct NumberType {
  enum class Kind { boolean, signed_integer, unsigned_integer, floating };

  Kind kind = Kind::floating;
  int bytes = 8;
  std::endian order = std::endian::native;
};

/// From NumPy's spelling, such as `<f8`. Gives nothing for complex numbers, text and dates.
std::optional<NumberType> parse_number_type(std::string_view spelling);

/// Numbers of one type that lie side by side in a file, converted as they are read.
class NumberArray {
 public:
  /// The numbers start `offset` bytes into `source`. Throws `InputError` unless it holds all of them.
  NumberArray(std::shared_ptr<ByteSource> source, std::int64_t offset, NumberType type,
              std::vector<std::int64_t> shape, bool fortran_order = false);

  [[nodiscard]] const std::string& name() const { return source_->name(); }
  [[nodiscard]] NumberType type() const { return type_; }
  [[nodiscard]] const std::vector<std::int64_t>& shape() const { return shape_; }
  [[nodiscard]] bool fortran_order() const { return fortran_order_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  /// Where the numbers end in their source.
  [[nodiscard]] std::int64_t end_offset() const { return offset_ + size_ * type_.bytes; }

  /// The same numbers, in the same storage order, under another shape.
  [[nodiscard]] NumberArray reshaped(std::vector<std::int64_t> shape) const;

  /// Reads from element `first` on, in storage order.
  void read(std::int64_t first, std::span<double> values);
  /// As above; a value that is not a whole number or does not fit is an `InputError`.
  void read(std::int64_t first, std::span<std::int64_t> values);
  void read(std::int64_t first, std::span<std::int32_t> values);

  [[noreturn]] void fail(std::string_view cause) const { source_->fail(cause); }

 private:
  template <typename Target>
  void read_as(std::int64_t first, std::span<Target> values);

  std::shared_ptr<ByteSource> source_;
  std::int64_t offset_;
  NumberType type_;
  std::vector<std::int64_t> shape_;
  bool fortran_order_;
  std::int64_t size_ = 1;
  std::vector<char> stored_;
};

/// The array in a `.npy` file or archive member.
NumberArray open_npy(std::shared_ptr<ByteSource> source);

/// The bytes of a `.npy` file. A compressed one is unpacked no further than its header describes.
std::shared_ptr<ByteSource> open_npy_file(const std::filesystem::path& path);

}  // namespace triga::formats
