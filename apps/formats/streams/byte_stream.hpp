#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "runtime/io/file.hpp"

namespace triga::formats {

/// Bytes that come once, in order.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  /// Returns the number of bytes read, which falls short only at the end. Throws `InputError` on damage.
  virtual std::size_t read(std::span<char> buffer) = 0;
};

/// A file's content, decompressed if its first bytes are those of gzip or xz. A compressed tar archive stands
/// for the one file in it.
std::unique_ptr<ByteStream> open_stream(const std::filesystem::path& path);

/// A file's content for reading in any order. A compressed one is first unpacked to a scratch file.
io::File open_unpacked(const std::filesystem::path& path);
/// As above, but stops unpacking with `InputError` beyond the size that the content's header describes.
io::File open_unpacked(const std::filesystem::path& path, double described_bytes);

/// Whether `open_stream` would decompress it.
bool is_compressed(const io::File& file);

/// Up to `bytes` from the start of a file's content.
std::string read_start(const std::filesystem::path& path, std::size_t bytes);

/// Whether a file's content is that long. Decompresses no more than it takes to tell.
bool holds_at_least(const std::filesystem::path& path, std::int64_t bytes);

}  // namespace triga::formats
