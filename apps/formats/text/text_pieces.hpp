#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "apps/formats/streams/byte_stream.hpp"
#include "runtime/support/index_range.hpp"

// Text in pieces of whole lines, which tasks can parse side by side. A line ends in LF, CRLF or CR, and every
// piece that is not empty ends in one of them.

namespace triga::formats {

/// Any text file, compressed or not, from front to back.
class TextPieces {
 public:
  /// Starts after the first `skipped_lines`.
  TextPieces(const std::filesystem::path& path, std::int64_t skipped_lines);

  /// About `bytes` of text, which lie in `buffer`. Empty at the end of the file.
  std::string_view next(std::string& buffer, std::size_t bytes);
  /// How much text the skipped lines were, without a byte order mark.
  [[nodiscard]] std::int64_t skipped_bytes() const { return skipped_bytes_; }

 private:
  std::string name_;
  std::unique_ptr<ByteStream> stream_;
  std::string unread_;
  std::int64_t skipped_bytes_ = 0;
};

/// Where a file's text starts if it can be read in any order, which excludes compression and UTF-16; else -1.
std::int64_t start_of_plain_text(const io::File& file);

/// The lines of a plain text file that start within `bytes`, which must not be at its very start. They lie in
/// `buffer`.
std::string_view read_lines_in(const io::File& file, IndexRange bytes, std::string& buffer);

}  // namespace triga::formats
