#include "apps/formats/text/csv_writer.hpp"

#include <array>
#include <charconv>

namespace triga::formats {
namespace {

constexpr std::size_t flush_bytes = 1 << 18;

template <typename Number>
void append_digits(std::string& text, Number value) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

}  // namespace

CsvWriter::CsvWriter(io::OutputFile& output)
    : output_(output), file_(io::File::create(output.temporary(), output.path().string())) {}

CsvWriter& CsvWriter::text(std::string_view value) {
  begin_cell();
  const bool needs_quotes = value.find_first_of(",\"\r\n") != std::string_view::npos;
  if (needs_quotes) pending_ += '"';
  if (value.find_first_of("=+-@\t\r") == 0) pending_ += '\'';
  for (const char character : value) {
    if (character == '"') pending_ += '"';
    pending_ += character;
  }
  if (needs_quotes) pending_ += '"';
  return *this;
}

CsvWriter& CsvWriter::number(double value) {
  begin_cell();
  append_digits(pending_, value);
  return *this;
}

CsvWriter& CsvWriter::integer(std::int64_t value) {
  begin_cell();
  append_digits(pending_, value);
  return *this;
}

void CsvWriter::end_row() {
  pending_ += '\n';
  row_is_open_ = false;
}

void CsvWriter::finish() {
  if (row_is_open_) end_row();
  flush();
  output_.commit();
}

void CsvWriter::begin_cell() {
  if (pending_.size() >= flush_bytes) flush();
  if (row_is_open_) pending_ += ',';
  row_is_open_ = true;
}

void CsvWriter::flush() {
  file_.append(pending_);
  pending_.clear();
}

}  // namespace triga::formats
