#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "apps/formats/streams/byte_stream.hpp"

namespace triga::formats {

/// Reads a text file, compressed or not, line by line. Lines may end in LF, CRLF or CR.
class LineReader {
 public:
  static constexpr std::size_t max_line_bytes = std::size_t{64} << 20;

  explicit LineReader(std::filesystem::path path);

  /// Moves to the next line that is not blank, or returns false at the end of the file.
  bool next();
  /// Like `next`, but cuts every line at `comment` first.
  bool next_without_comment(char comment);
  /// Ends the current line before any `comment`.
  void cut_comment(char comment);
  /// The current line without blanks at either end. It lasts until the next move.
  [[nodiscard]] std::string_view line() const { return line_; }
  /// Counts from 1. At the end of the file it is the last line's.
  [[nodiscard]] std::int64_t line_number() const { return line_number_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Throws `InputError` as `file:line: cause`.
  [[noreturn]] void fail(std::string_view cause) const { fail_at(line_number_, cause); }
  [[noreturn]] void fail_at(std::int64_t line_number, std::string_view cause) const;
  /// Fails, saying that `what` should stand where `found` does.
  [[noreturn]] void fail_expecting(std::string_view what, std::string_view found) const;

  /// These read one word of the current line, and otherwise fail expecting `what`.
  [[nodiscard]] std::int64_t count(std::string_view word, std::string_view what) const;
  [[nodiscard]] double number(std::string_view word, std::string_view what) const;
  /// Fails unless `rest` of the line is empty.
  void expect_end(std::string_view rest) const;

 private:
  /// Returns false if the file has no more.
  bool refill();
  void unify_line_ends(std::size_t from);
  void blank_no_break_spaces(std::size_t from);

  std::filesystem::path path_;
  std::unique_ptr<ByteStream> stream_;
  std::string buffer_;
  std::size_t position_ = 0;
  bool after_carriage_return_ = false;
  std::string_view line_;
  std::int64_t line_number_ = 0;
};

}  // namespace triga::formats
