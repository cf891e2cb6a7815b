#include "apps/solve/matrix_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "apps/formats/numpy/npy_header.hpp"
#include "apps/formats/numpy/number_array.hpp"
#include "apps/formats/streams/byte_stream.hpp"
#include "apps/formats/streams/file_kind.hpp"
#include "apps/formats/streams/gzip.hpp"
#include "apps/formats/text/text.hpp"
#include "apps/solve/sparse_types.hpp"
#include "runtime/engine/memory_limit.hpp"

namespace triga::solve {
namespace {

using Header = formats::MatrixMarketHeader;

/// Also gives `visit` the entries that symmetry implies.
template <class Visit>
void for_each_entry(const Header& header, Visit visit) {
  formats::read_matrix_market(header, [&](std::span<const Entry> entries) {
    for (const Entry& entry : entries) {
      visit(entry);
      if (header.symmetry == Header::Symmetry::general || entry.row == entry.column) continue;
      visit(Entry{entry.column, entry.row,
                  header.symmetry == Header::Symmetry::skew ? -entry.value : entry.value});
    }
  });
}

[[noreturn]] void refuse_value(const std::filesystem::path& path, std::int64_t row, std::int64_t column,
                               double value) {
  throw InputError(fmt::format("{}: row {}, column {} is {}; a system needs finite numbers", path.string(),
                               row + 1, column + 1, value));
}

bool is_npy(const std::filesystem::path& path) {
  return formats::kind_of(formats::read_start(path, formats::magic_bytes)) == formats::FileKind::npy;
}

void require_rows(const std::filesystem::path& path, std::int64_t found, Index rows) {
  if (found != rows)
    throw InputError(fmt::format("{}: has {} rows, but the matrix has {}", path.string(), found, rows));
}

void require_room(const std::filesystem::path& path, Index rows, std::int64_t columns) {
  // The right-hand sides, their solutions, their residuals and their latest corrections.
  constexpr double copies = 4;
  require_memory(copies * sizeof(double) * rows * static_cast<double>(columns),
                 fmt::format("{}: solving for {} right-hand sides of {} rows", path.string(), columns, rows));
}

std::vector<double> read_npy_vectors(const std::filesystem::path& path, Index rows) {
  formats::NumberArray array = formats::open_npy(formats::open_npy_file(path));
  if (array.shape().empty() || array.shape().size() > 2)
    array.fail("has the shape " + formats::format_shape(array.shape()) + ", which is no vector or matrix");
  require_rows(path, array.shape()[0], rows);
  require_room(path, rows, array.shape().size() == 2 ? array.shape()[1] : 1);
  std::vector<double> stored(array.size());
  array.read(0, stored);
  if (array.fortran_order() || array.size() == rows) return stored;
  const std::int64_t columns = array.shape()[1];
  std::vector<double> values(stored.size());
  for (std::int64_t at = 0; at < array.size(); ++at) values[at / columns + at % columns * rows] = stored[at];
  return values;
}

/// The columns are held densely, so the size line alone must not decide how much memory they get.
void require_entries_for_shape(const Header& header) {
  constexpr std::int64_t harmless_zeros = 1 << 24;
  constexpr std::int64_t least_entry_bytes = 2;
  const auto fail = [&](const std::string& cause) {
    throw InputError(fmt::format("{}:{}: {}", header.path.string(), header.size_line, cause));
  };
  // A short file is read to its end instead, which finds the line of its fault.
  if (header.entries > harmless_zeros / 16 &&
      !formats::holds_at_least(header.path,
                               std::min(header.entries, std::int64_t{1} << 60) * least_entry_bytes))
    fail(fmt::format("the file is too short for {} entries: it is cut off, or this line is wrong",
                     header.entries));
  if (header.rows * header.columns <= harmless_zeros) return;
  if (header.is_coordinate) formats::read_matrix_market(header, [](auto) {});
  const std::int64_t reached = header.entries * (header.symmetry == Header::Symmetry::general ? 1 : 2);
  if (header.columns - 1 - reached > harmless_zeros / header.rows)
    fail(fmt::format("{} columns are too many for {} entries; nearly all would be zeros", header.columns,
                     header.entries));
}

std::vector<double> read_text_vectors(const std::filesystem::path& path, Index rows) {
  const Header header = formats::read_matrix_market_header(path);
  require_rows(path, header.rows, rows);
  require_entries_for_shape(header);
  require_room(path, rows, header.columns);
  std::vector<double> values(header.rows * header.columns);
  for_each_entry(header,
                 [&](const Entry& entry) { values[entry.row + entry.column * header.rows] += entry.value; });
  return values;
}

}  // namespace

SparseMatrix read_sparse_matrix(const std::filesystem::path& path) {
  if (is_npy(path))
    throw InputError(path.string() + ": is a NumPy array; triga convert makes an .mtx file of it");
  const Header header = formats::read_matrix_market_header(path);
  if (header.rows != header.columns) {
    throw InputError(fmt::format("{}:{}: the matrix is {} x {}; only a square one can be solved",
                                 path.string(), header.size_line, header.rows, header.columns));
  }
  std::vector<Entry> entries;
  for_each_entry(header, [&](const Entry& entry) {
    if (header.is_coordinate || entry.value != 0) entries.push_back(entry);
  });
  // A few lines can announce billions of rows, for which there need be no memory.
  constexpr std::int64_t harmless_rows = 1 << 20;
  if (header.rows > std::ssize(entries) + harmless_rows) {
    std::ranges::sort(entries, {}, &Entry::row);
    Index empty = 0;
    for (const Entry& entry : entries) empty += entry.row == empty ? 1 : 0;
    throw SingularMatrix(fmt::format("the matrix is singular: row {} is all zeros", empty + 1));
  }
  SparseMatrix matrix = from_entries(static_cast<Index>(header.rows), entries);
  for (Index row = 0; row < matrix.size; ++row) {
    for (std::int64_t at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
      if (!std::isfinite(matrix.values[at])) refuse_value(path, row, matrix.columns[at], matrix.values[at]);
    }
  }
  return matrix;
}

std::vector<double> read_vectors(const std::filesystem::path& path, Index rows) {
  std::vector<double> values = is_npy(path) ? read_npy_vectors(path, rows) : read_text_vectors(path, rows);
  for (std::int64_t at = 0; at < std::ssize(values); ++at) {
    if (!std::isfinite(values[at])) refuse_value(path, at % rows, at / rows, values[at]);
  }
  return values;
}

void check_vectors_format(const std::filesystem::path& path) {
  const std::string name = formats::to_lower(path.string());
  if (!name.ends_with(".mtx") && !name.ends_with(".mtx.gz") && !name.ends_with(".npy"))
    throw InputError(path.string() + ": an output's name must end in .mtx, .mtx.gz or .npy");
}

void write_vectors(io::OutputFile& file, Index rows, std::span<const double> values) {
  check_vectors_format(file.path());
  const std::string name = formats::to_lower(file.path().string());
  const std::array<std::int64_t, 2> shape{rows, rows == 0 ? 1 : std::ssize(values) / rows};
  const auto out = io::File::create(file.temporary(), file.path().string());
  if (name.ends_with(".npy")) {
    out.append(formats::format_npy_header("<f8", shape, true));
    out.append({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  } else {
    constexpr std::size_t piece = 1 << 16;
    std::string text;
    std::string packed;
    const auto append = [&](std::string_view part) {
      out.append(name.ends_with(".gz") ? formats::gzip(part, packed) : part);
    };
    append(formats::format_matrix_market_header(shape[0], shape[1]));
    for (std::size_t first = 0; first < values.size(); first += piece)
      append(formats::format_matrix_market_values(
          values.subspan(first, std::min(piece, values.size() - first)), text));
  }
  file.commit();
}

}  // namespace triga::solve
