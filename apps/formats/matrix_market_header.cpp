#include <fmt/core.h>

#include <limits>

#include "apps/formats/matrix_market.hpp"
#include "apps/formats/streams/file_kind.hpp"
#include "apps/formats/text/line_reader.hpp"
#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::formats {
namespace {

using Field = MatrixMarketHeader::Field;
using Symmetry = MatrixMarketHeader::Symmetry;

void refuse_other_binary_formats(const std::filesystem::path& path) {
  const FileKind kind = kind_of(read_start(path, magic_bytes));
  const auto refuse = [&](const char* what) {
    throw InputError(fmt::format("{}: is not a Matrix Market file; it seems to be {}", path.string(), what));
  };
  if (kind == FileKind::npy) refuse("a NumPy array");
  if (kind == FileKind::zip) refuse("a zip archive or an .npz file; take the matrix out of it");
  if (kind == FileKind::matlab) refuse("a MATLAB file");
  if (kind == FileKind::hdf5) refuse("an HDF5 file");
  if (kind == FileKind::tar) refuse("a tar archive; unpack it");
}

/// The third line of such a file starts with a type such as RUA.
bool is_harwell_boeing(LineReader& lines) {
  while (lines.line_number() < 3) {
    if (!lines.next()) return false;
  }
  std::string_view rest = lines.line();
  const std::string type = to_lower(take_word(rest));
  const auto is_one_of = [&](std::size_t position, std::string_view letters) {
    return letters.find(type[position]) != std::string_view::npos;
  };
  return type.size() == 3 && is_one_of(0, "rcpiq") && is_one_of(1, "suhzr") && is_one_of(2, "ae");
}

[[noreturn]] void refuse_without_banner(LineReader& lines) {
  const std::int64_t line = lines.line_number();
  const std::string found = quote(lines.line());
  const std::size_t digit = lines.line().find_first_not_of("+-.");
  const bool is_numeric = digit != std::string_view::npos && is_digit(lines.line()[digit]);
  const char* guess = is_numeric ? "; it seems to be a plain table of numbers" : "";
  if (is_harwell_boeing(lines))
    guess = "; it seems to be a Harwell-Boeing file, which must be converted first";
  lines.fail_at(
      line, fmt::format("expected a banner such as '%%MatrixMarket matrix array real general', found {}{}",
                        found, guess));
}

void read_banner(LineReader& lines, MatrixMarketHeader& header) {
  if (!lines.next()) lines.fail("the file is empty");
  const std::string banner = to_lower(lines.line());
  std::string_view rest = banner;
  // A banner written through printf has lost one of its percent signs.
  rest.remove_prefix(std::min(rest.find_first_not_of('%'), rest.size()));
  if (!banner.starts_with('%') || take_word(rest) != "matrixmarket") refuse_without_banner(lines);
  const auto object = take_word(rest);
  header.is_vector = object == "vector";
  if (!header.is_vector && object != "matrix") lines.fail_expecting("'matrix' or 'vector'", object);

  const auto layout = take_word(rest);
  header.is_coordinate = layout == "coordinate";
  if (!header.is_coordinate && layout != "array") lines.fail_expecting("'array' or 'coordinate'", layout);

  const auto field = take_word(rest);
  if (field == "complex") lines.fail("the matrix is complex, and only real ones are supported");
  if (field == "integer" || field == "unsigned-integer") {
    header.field = Field::integer;
  } else if (field == "pattern") {
    header.field = Field::pattern;
    if (!header.is_coordinate) lines.fail("a pattern must be in coordinate format, not an array");
  } else if (field != "real" && field != "double") {
    lines.fail_expecting("'real', 'integer' or 'pattern'", field);
  }

  const auto symmetry = take_word(rest);
  if (symmetry == "symmetric" || symmetry == "hermitian") {
    header.symmetry = Symmetry::symmetric;
  } else if (symmetry == "skew-symmetric") {
    header.symmetry = Symmetry::skew;
  } else if (symmetry != "general" && !(header.is_vector && symmetry.empty())) {
    lines.fail_expecting("'general', 'symmetric' or 'skew-symmetric'", symmetry);
  }
  lines.expect_end(rest);
}

void read_sizes(LineReader& lines, MatrixMarketHeader& header) {
  if (!lines.next_without_comment('%')) lines.fail_expecting("the numbers of rows and columns", "");
  std::string_view rest = lines.line();
  // Some programs write a vector as the matrix of one column that it is.
  if (count_words(rest) > (header.is_coordinate ? 2 : 1)) header.is_vector = false;
  header.rows = lines.count(take_word(rest), "the number of rows");
  header.columns = header.is_vector ? 1 : lines.count(take_word(rest), "the number of columns");
  if (header.is_coordinate) header.entries = lines.count(take_word(rest), "the number of entries");
  lines.expect_end(rest);
  header.size_line = lines.line_number();

  constexpr std::int64_t max_extent = std::numeric_limits<std::int32_t>::max();
  if (header.rows > max_extent || header.columns > max_extent) {
    lines.fail(fmt::format("a matrix in this format can have at most {} rows and columns", max_extent));
  }
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    lines.fail(fmt::format("a symmetric matrix must be square, not {} x {}", header.rows, header.columns));
  }
  if (header.is_coordinate) return;
  header.entries = header.rows * header.columns;
  if (header.symmetry == Symmetry::symmetric) header.entries = (header.entries + header.rows) / 2;
  if (header.symmetry == Symmetry::skew) header.entries = (header.entries - header.rows) / 2;
}

}  // namespace

MatrixMarketHeader read_matrix_market_header(const std::filesystem::path& path) {
  refuse_other_binary_formats(path);
  MatrixMarketHeader header{.path = path};
  LineReader lines(path);
  read_banner(lines, header);
  read_sizes(lines, header);
  return header;
}

std::string format_matrix_market_header(std::int64_t rows, std::int64_t columns) {
  return fmt::format("%%MatrixMarket matrix array real general\n{} {}\n", rows, columns);
}

}  // namespace triga::formats
