#include "apps/formats/text/line_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "apps/formats/text/text.hpp"
#include "apps/formats/text/text_stream.hpp"
#include "runtime/error.hpp"

namespace triga::formats {
namespace {

constexpr std::size_t chunk_bytes = 1 << 17;

}  // namespace

LineReader::LineReader(std::filesystem::path path)
    : path_(std::move(path)), stream_(open_text_stream(path_)) {}

bool LineReader::next() {
  line_ = {};
  while (line_.empty()) {
    std::size_t end = std::string_view(buffer_).find('\n', position_);
    if (end == std::string_view::npos) {
      if (refill()) continue;
      if (buffer_.empty()) return false;
      end = buffer_.size();
      buffer_ += '\n';
    }
    line_ = trim(std::string_view(&buffer_[position_], end - position_));
    position_ = end + 1;
    ++line_number_;
  }
  return true;
}

bool LineReader::next_without_comment(char comment) {
  while (next()) {
    cut_comment(comment);
    if (!line_.empty()) return true;
  }
  return false;
}

void LineReader::cut_comment(char comment) {
  line_ = trim(line_.substr(0, line_.find(comment)));
}

bool LineReader::refill() {
  buffer_.erase(0, std::exchange(position_, 0));
  const std::size_t kept = buffer_.size();
  if (kept > max_line_bytes) {
    fail_at(line_number_ + 1, fmt::format("the line is longer than {} MiB", max_line_bytes >> 20));
  }
  // Growing with the line keeps the search for its end linear.
  const std::size_t doubled = kept + std::max(chunk_bytes, kept);
  buffer_.resize(2 * doubled > max_line_bytes ? max_line_bytes + 1 : doubled);
  const std::size_t count = stream_->read(std::span(buffer_).subspan(kept));
  buffer_.resize(kept + count);
  unify_line_ends(kept);
  blank_no_break_spaces(kept);
  if (const std::size_t zero = buffer_.find('\0', kept); zero != std::string::npos) {
    const auto lines_before = std::ranges::count(std::string_view(buffer_.data(), zero), '\n');
    fail_at(line_number_ + 1 + lines_before, "expected text, found binary data");
  }
  return count > 0;
}

void LineReader::unify_line_ends(std::size_t from) {
  if (!after_carriage_return_ && buffer_.find('\r', from) == std::string::npos) return;
  std::size_t end = from;
  for (const char character : std::string_view(buffer_).substr(from)) {
    if (character != '\n' || !after_carriage_return_) buffer_[end++] = character == '\r' ? '\n' : character;
    after_carriage_return_ = character == '\r';
  }
  buffer_.resize(end);
}

/// Text copied from a web page has them between its words, where nobody can see them.
void LineReader::blank_no_break_spaces(std::size_t from) {
  constexpr std::string_view no_break_space = "\xc2\xa0";
  std::size_t found = from == 0 ? 0 : from - 1;
  while ((found = buffer_.find(no_break_space, found)) != std::string::npos) {
    buffer_.replace(found, no_break_space.size(), no_break_space.size(), ' ');
  }
}

void LineReader::fail_at(std::int64_t line_number, std::string_view cause) const {
  throw InputError(fmt::format("{}:{}: {}", path_.string(), std::max<std::int64_t>(line_number, 1), cause));
}

void LineReader::fail_expecting(std::string_view what, std::string_view found) const {
  const char* const nothing = line_.empty() ? "the end of the file" : "the end of the line";
  fail(fmt::format("expected {}, found {}", what, found.empty() ? nothing : quote(found)));
}

std::int64_t LineReader::count(std::string_view word, std::string_view what) const {
  const auto value = parse_count(word);
  if (!value) fail_expecting(what, word);
  return *value;
}

double LineReader::number(std::string_view word, std::string_view what) const {
  const auto value = parse_number(word);
  if (!value) fail_expecting(what, word);
  return *value;
}

void LineReader::expect_end(std::string_view rest) const {
  if (!rest.empty()) fail_expecting("the end of the line", rest);
}

}  // namespace triga::formats
