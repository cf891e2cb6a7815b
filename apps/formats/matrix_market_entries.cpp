#include <dragonbox/dragonbox_to_chars.h>
#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "apps/formats/matrix_market.hpp"
#include "apps/formats/text/plain_decimal.hpp"
#include "apps/formats/text/text.hpp"
#include "apps/formats/text/text_pieces.hpp"
#include "runtime/error.hpp"

// Every piece ends with a line end, so the loops within a line need no other bound.

namespace triga::formats {
namespace {

using Field = MatrixMarketHeader::Field;
using Symmetry = MatrixMarketHeader::Symmetry;

constexpr std::size_t piece_bytes = 1 << 18;
/// As in -2.2250738585072014e-308, with its line end.
constexpr std::size_t max_value_bytes = 25;

bool is_line_end(char character) {
  return character == '\n' || character == '\r';
}

/// The length of the space at `next`, or 0. Text copied from a web page has no-break spaces.
int space_at(const char* next) {
  if (*next == ' ' || *next == '\t') return 1;
  return next[0] == '\xc2' && next[1] == '\xa0' ? 2 : 0;
}

bool is_word_end(const char* next) {
  return is_line_end(*next) || space_at(next) > 0;
}

void skip_spaces(const char*& next) {
  while (const int length = space_at(next)) next += length;
}

std::string_view word_at(const char* next) {
  const char* end = next;
  while (!is_word_end(end)) ++end;
  return {next, end};
}

std::string describe(std::string_view word) {
  return word.empty() ? "the end of the line" : quote(word);
}

/// Fortran writes 2.5D+02, and leaves out the letter before an exponent of three digits: 2.5-105.
std::string with_usual_exponent(std::string_view word) {
  std::string text(word);
  const std::size_t letter = text.find_first_of("dDqQ");
  const std::size_t sign = text.find_last_of("+-");
  if (letter != std::string::npos) {
    text[letter] = 'e';
  } else if (sign != std::string::npos && text.find('.') < sign && sign + 4 == text.size() &&
             text.find_first_of("eE") == std::string::npos) {
    text.insert(sign, 1, 'e');
  }
  return text;
}

/// Dragonbox always writes an exponent, which would make 12 into 1.2E1.
char* format_value(double value, char* next) {
  if (std::abs(value) < 1e15) {
    const auto whole = static_cast<std::int64_t>(value);
    if (static_cast<double>(whole) == value && (whole != 0 || !std::signbit(value))) {
      return std::to_chars(next, next + max_value_bytes, whole).ptr;
    }
  }
  return jkj::dragonbox::to_chars_n(value, next);
}

}  // namespace

void EntryParser::fail(const std::string& cause) const {
  throw InputError(
      fmt::format("{}:{}: {}", header_.path.string(), header_.size_line + tally_.lines + 1, cause));
}

double EntryParser::parse_unusual_value(std::string_view word) const {
  const std::string text = with_usual_exponent(word);
  const auto value = text.find('/') == std::string::npos ? parse_number(text) : std::nullopt;
  if (!value) {
    const bool has_comma = word.find(',') != std::string_view::npos;
    fail(fmt::format("expected a number, found {}{}", describe(word),
                     has_comma ? "; write a point for decimals, and no commas" : ""));
  }
  if (std::isinf(*value) && text.find_first_of("iI") == std::string::npos) {
    fail(fmt::format("{} is too large for double precision", quote(word)));
  }
  if (header_.field == Field::integer && !(std::isfinite(*value) && *value == std::trunc(*value))) {
    fail(fmt::format("{} is not a whole number, but the banner says integer", quote(word)));
  }
  return *value;
}

[[gnu::always_inline]] inline double EntryParser::take_value(const char*& next,
                                                             std::string_view piece) const {
  double value = 0;
  const char* stop = parse_plain_decimal(next, piece, value);
  if (stop == nullptr) {
    const auto general = fast_float::from_chars(next, piece.data() + piece.size(), value);
    if (general.ec == std::errc() && std::isfinite(value)) stop = general.ptr;
  }
  if (stop != nullptr && is_word_end(stop) &&
      (header_.field != Field::integer || value == std::trunc(value))) {
    next = stop;
    return value;
  }
  const std::string_view word = word_at(next);
  next += word.size();
  return parse_unusual_value(word);
}

inline std::int32_t EntryParser::take_index(const char*& next, std::int64_t extent, const char* axis) const {
  const char* stop = next;
  std::int64_t index = 0;
  for (; is_digit(*stop) && index <= extent; ++stop) index = 10 * index + (*stop - '0');
  if (!is_word_end(stop) || index < 1 || index > extent) [[unlikely]] {
    const std::string_view word = word_at(next);
    index = parse_count(word).value_or(-1);
    if (index < 1 || index > extent) {
      fail(fmt::format("expected a {} from 1 to {}, found {}{}", axis, extent, describe(word),
                       index == 0 ? "; indices start at 1" : ""));
    }
    stop = next + word.size();
  }
  skip_spaces(next = stop);
  return static_cast<std::int32_t>(index - 1);
}

void EntryParser::check_triangle(const MatrixEntry& entry) {
  tally_.has_lower |= entry.row > entry.column;
  tally_.has_upper |= entry.row < entry.column;
  if (tally_.has_lower && tally_.has_upper) {
    fail(
        "there are entries in both triangles, but a symmetric file holds one; if it holds the whole matrix, "
        "the banner must say general");
  }
  if (header_.symmetry == Symmetry::skew && entry.row == entry.column && entry.value != 0) {
    fail("a skew-symmetric matrix has only zeros on its diagonal");
  }
}

template <class ParseEntry>
void EntryParser::for_each_entry(std::string_view piece, ParseEntry parse_entry) {
  const char* const end = piece.data() + piece.size();
  for (const char* next = piece.data(); next != end; ++next, ++tally_.lines) {
    skip_spaces(next);
    if (*next == '%') {
      while (!is_line_end(*next)) ++next;
    } else if (!is_line_end(*next)) {
      if (tally_.entries == header_.entries) {
        fail(fmt::format("there are more entries than the {} that line {} announces", header_.entries,
                         header_.size_line));
      }
      parse_entry(next);
      ++tally_.entries;
      skip_spaces(next);
      if (!is_line_end(*next)) fail("expected the end of the line, found " + quote(word_at(next)));
    }
    if (*next == '\r' && next + 1 != end && next[1] == '\n') ++next;
  }
}

void EntryParser::parse(std::string_view piece, std::vector<double>& values) {
  for_each_entry(piece, [&](const char*& next) { values.push_back(take_value(next, piece)); });
}

void EntryParser::parse(std::string_view piece, std::vector<MatrixEntry>& values) {
  for_each_entry(piece, [&](const char*& next) {
    const std::int32_t row = take_index(next, header_.rows, "row");
    const std::int32_t column = header_.is_vector ? 0 : take_index(next, header_.columns, "column");
    values.push_back({row, column, header_.field == Field::pattern ? 1 : take_value(next, piece)});
    if (header_.symmetry != Symmetry::general) check_triangle(values.back());
  });
}

void read_matrix_market(const MatrixMarketHeader& header,
                        const std::function<void(std::span<const MatrixEntry>)>& visit) {
  const auto first_row_of = [&](std::int32_t column) {
    return header.symmetry == Symmetry::general ? 0 : column + (header.symmetry == Symmetry::skew ? 1 : 0);
  };
  TextPieces pieces(header.path, header.size_line);
  EntryParser parser(header);
  std::string buffer;
  std::vector<double> values;
  std::vector<MatrixEntry> entries;
  MatrixEntry place{.row = first_row_of(0)};
  for (std::string_view piece; !(piece = pieces.next(buffer, piece_bytes)).empty();) {
    values.clear();
    entries.clear();
    header.is_coordinate ? parser.parse(piece, entries) : parser.parse(piece, values);
    for (const double value : values) {
      entries.push_back({place.row, place.column, value});
      if (++place.row == header.rows) place.row = first_row_of(++place.column);
    }
    visit(entries);
  }
  if (parser.tally().entries == header.entries) return;
  throw InputError(fmt::format("{}:{}: the file ends after {} of the {} entries that line {} announces",
                               header.path.string(), header.size_line + parser.tally().lines,
                               parser.tally().entries, header.entries, header.size_line));
}

std::string_view format_matrix_market_values(std::span<const double> values, std::string& buffer) {
  if (buffer.size() < values.size() * max_value_bytes) buffer.resize(values.size() * max_value_bytes);
  char* next = buffer.data();
  for (const double value : values) {
    next = format_value(value, next);
    *next++ = '\n';
  }
  return {buffer.data(), next};
}

}  // namespace triga::formats
