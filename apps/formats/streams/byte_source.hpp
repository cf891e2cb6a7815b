#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/io/file.hpp"

namespace triga::formats {

/// Bytes of known length that can be read in any order: a file, or a member of an archive.
class ByteSource {
 public:
  ByteSource(std::string name, std::int64_t size) : name_(std::move(name)), size_(size) {}
  virtual ~ByteSource() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  /// Fills all of `buffer`, or throws `InputError`.
  void read_at(std::int64_t offset, std::span<char> buffer);
  /// Throws `InputError` with this source's name before `cause`.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  virtual void read_within_bounds(std::int64_t offset, std::span<char> buffer) = 0;

  std::string name_;
  std::int64_t size_;
};

std::shared_ptr<ByteSource> make_byte_source(io::File file);
std::shared_ptr<ByteSource> make_byte_source(std::string name, std::string bytes);

}  // namespace triga::formats
