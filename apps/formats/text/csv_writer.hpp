#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/io/file.hpp"
#include "runtime/io/output_file.hpp"

namespace triga::formats {

/// Writes comma-separated cells as they come. A failed write throws `Error`.
class CsvWriter {
 public:
  explicit CsvWriter(io::OutputFile& output);

  /// Quoted as needed. Text that a spreadsheet would run as a formula gets a leading apostrophe.
  CsvWriter& text(std::string_view value);
  /// The shortest digits that read back as `value`, or `inf`.
  CsvWriter& number(double value);
  CsvWriter& integer(std::int64_t value);
  void end_row();
  /// Commits the file.
  void finish();

 private:
  void begin_cell();
  void flush();

  io::OutputFile& output_;
  io::File file_;
  std::string pending_;
  bool row_is_open_ = false;
};

}  // namespace triga::formats
