#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace triga::formats {

struct MatrixMarketHeader {
  enum class Field { real, integer, pattern };
  enum class Symmetry { general, symmetric, skew };

  std::filesystem::path path;
  bool is_coordinate = false;
  /// A vector whose sizes and entries name no column.
  bool is_vector = false;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  /// Both are below 2^31.
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// How many the file stores; mirrored ones do not count.
  std::int64_t entries = 0;
  /// The entries start after this line.
  std::int64_t size_line = 0;
};

/// Throws `InputError` for a complex matrix, and for another kind of file says what that seems to be.
MatrixMarketHeader read_matrix_market_header(const std::filesystem::path& path);

/// Indices start at 0.
struct MatrixEntry {
  std::int32_t row;
  std::int32_t column;
  double value;
};

/// Gives `visit` the stored entries in the file's order, some thousands at a time. It neither mirrors them
/// nor adds up those in the same place. Throws `InputError`, with its line, for the first fault of the file.
void read_matrix_market(const MatrixMarketHeader& header,
                        const std::function<void(std::span<const MatrixEntry>)>& visit);

/// Parses the lines after the size line, a piece at a time; see text_pieces.hpp.
class EntryParser {
 public:
  /// What the pieces so far have held.
  struct Tally {
    std::int64_t lines = 0;
    std::int64_t entries = 0;
    /// Counted only where one triangle stands for both.
    bool has_lower = false;
    bool has_upper = false;
  };

  explicit EntryParser(const MatrixMarketHeader& header) : header_(header) {}

  /// These append to `values`, for an array and a coordinate file. An `InputError` has the right line only if
  /// this parser has seen every piece from the first.
  void parse(std::string_view piece, std::vector<double>& values);
  void parse(std::string_view piece, std::vector<MatrixEntry>& values);

  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  template <class ParseEntry>
  void for_each_entry(std::string_view piece, ParseEntry parse_entry);
  double take_value(const char*& next, std::string_view piece) const;
  std::int32_t take_index(const char*& next, std::int64_t extent, const char* axis) const;
  void check_triangle(const MatrixEntry& entry);
  [[nodiscard]] double parse_unusual_value(std::string_view word) const;
  [[noreturn]] void fail(const std::string& cause) const;

  const MatrixMarketHeader& header_;
  Tally tally_;
};

/// What comes before the values of a general array file.
std::string format_matrix_market_header(std::int64_t rows, std::int64_t columns);

/// A line for each value, with the fewest digits that read back to the same bits. The text lies in `buffer`.
std::string_view format_matrix_market_values(std::span<const double> values, std::string& buffer);

}  // namespace triga::formats
