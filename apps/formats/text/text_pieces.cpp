#include "apps/formats/text/text_pieces.hpp"

#include <algorithm>

#include "apps/formats/text/line_reader.hpp"
#include "apps/formats/text/text_stream.hpp"
#include "runtime/error.hpp"
#include "runtime/io/text_encoding.hpp"

namespace triga::formats {
namespace {

constexpr std::string_view line_ends = "\n\r";
/// Enough to finish an ordinary line.
constexpr std::size_t look_ahead_bytes = 512;

void limit_line(std::size_t bytes, const std::string& name, std::string& buffer) {
  if (bytes <= LineReader::max_line_bytes + 1) return;
  // A piece does not know its lines' numbers, but a reader that goes in order does.
  std::string().swap(buffer);
  for (LineReader lines(name); lines.next();) continue;
  throw InputError(name + ": changed while it was being read");
}

/// Doubling keeps the search for the end of a long line linear.
std::size_t more_for_line(std::size_t used, std::size_t of_line) {
  return std::min(used, LineReader::max_line_bytes + 2 - of_line);
}

/// The buffer only grows, because growing it clears the new part.
std::span<char> room_in(std::string& buffer, std::size_t used, std::size_t bytes) {
  if (buffer.size() <= used + bytes) buffer.resize(used + bytes + 1);
  return {&buffer[used], bytes};
}

}  // namespace

TextPieces::TextPieces(const std::filesystem::path& path, std::int64_t skipped_lines)
    : name_(path.string()), stream_(open_text_stream(path)) {
  std::string buffer;
  while (skipped_lines > 0) {
    std::string_view text = next(buffer, look_ahead_bytes);
    if (text.empty()) return;
    for (; skipped_lines > 0 && !text.empty(); --skipped_lines) {
      const std::size_t end = text.find_first_of(line_ends);
      const std::size_t length = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
      skipped_bytes_ += static_cast<std::int64_t>(length);
      text.remove_prefix(length);
    }
    unread_.insert(0, text);
  }
}

std::string_view TextPieces::next(std::string& buffer, std::size_t bytes) {
  std::size_t used = unread_.size();
  std::ranges::copy(unread_, room_in(buffer, 0, used).begin());
  unread_.clear();
  for (;; bytes = more_for_line(used, used)) {
    const std::size_t count = stream_->read(room_in(buffer, used, bytes));
    used += count;
    const std::string_view text(buffer.data(), used);
    if (count < bytes) {
      if (used > 0 && text.back() != '\n') buffer[used++] = '\n';
      return {buffer.data(), used};
    }
    // A last CR may be half of a CRLF.
    const std::size_t end = text.find_last_of(line_ends, used - (text.back() == '\r' ? 2 : 1));
    if (end != std::string_view::npos) {
      unread_ = text.substr(end + 1);
      return text.substr(0, end + 1);
    }
    limit_line(used, name_, buffer);
  }
}

std::int64_t start_of_plain_text(const io::File& file) {
  if (is_compressed(file)) return -1;
  const io::TextDecoder decoder([&](std::span<char> first) { return file.read_at(0, first); }, file.name());
  const auto start = decoder.start_of_utf8();
  return start ? static_cast<std::int64_t>(*start) : -1;
}

std::string_view read_lines_in(const io::File& file, IndexRange bytes, std::string& buffer) {
  // The byte before the range tells whether a line starts with it.
  const std::int64_t offset = bytes.begin - 1;
  const auto size = static_cast<std::size_t>(bytes.size());
  std::size_t used = file.read_at(offset, room_in(buffer, 0, size + look_ahead_bytes));
  const std::size_t before = std::string_view(buffer.data(), std::min(used, size)).find_first_of(line_ends);
  if (before == std::string_view::npos) return {};

  const std::size_t last_start =
      std::string_view(buffer.data(), std::min(used, size)).find_last_of(line_ends) + 1;
  std::size_t end = 0;
  while ((end = std::string_view(buffer.data(), used).find_first_of(line_ends, size)) ==
         std::string_view::npos) {
    limit_line(used - last_start, file.name(), buffer);
    const std::size_t count = file.read_at(offset + static_cast<std::int64_t>(used),
                                           room_in(buffer, used, more_for_line(used, used - last_start)));
    used += count;
    if (count > 0) continue;
    buffer[end = used] = '\n';
    break;
  }
  return {&buffer[before + 1], end - before};
}

}  // namespace triga::formats
