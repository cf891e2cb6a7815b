#include "apps/mdp/readers/petsc/petsc_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>

#include "apps/formats/streams/byte_stream.hpp"

namespace triga::mdp {
namespace {

using namespace std::string_view_literals;
using formats::NumberArray;
using formats::NumberType;

constexpr std::string_view matrix_magic = "\0\x12\x7b\x50"sv;
constexpr std::string_view vector_magic = "\0\x12\x7b\x4e"sv;
/// With 64-bit indices, the magic number is widened too.
constexpr std::string_view wide_prefix = "\0\0\0\0"sv;
constexpr std::int64_t dense_marker = -1;

/// Hands out the arrays that follow each other in the file.
class Sections {
 public:
  Sections(std::shared_ptr<formats::ByteSource> source, int index_bytes)
      : source_(std::move(source)), index_bytes_(index_bytes) {}

  NumberArray integers(std::int64_t count) {
    return take(NumberType::Kind::signed_integer, index_bytes_, {count});
  }
  NumberArray reals(std::vector<std::int64_t> shape) {
    return take(NumberType::Kind::floating, 8, std::move(shape));
  }

  /// Goes on from the file's start to all of it, which must hold just these more. Counting in floating point,
  /// no header can overflow.
  void open_rest(const std::filesystem::path& path, double integer_count, double real_count,
                 const std::string& header) {
    const double needed = static_cast<double>(offset_) + integer_count * index_bytes_ + real_count * 8;
    source_ = formats::make_byte_source(formats::open_unpacked(path, needed));
    const auto size = static_cast<double>(source_->size());
    if (needed == size) return;
    source_->fail(fmt::format("the header's {} take {:.0f} bytes, but the file has {:.0f}; {}", header,
                              needed, size,
                              size < needed ? "it is cut off, in single precision, or its header is wrong"
                                            : "it must hold one object, of real numbers"));
  }

 private:
  NumberArray take(NumberType::Kind kind, int bytes, std::vector<std::int64_t> shape) {
    NumberArray array(source_, offset_, {kind, bytes, std::endian::big}, std::move(shape));
    offset_ += array.size() * bytes;
    return array;
  }

  std::shared_ptr<formats::ByteSource> source_;
  int index_bytes_;
  std::int64_t offset_ = 0;
};

}  // namespace

bool starts_like_petsc(std::string_view first_bytes) {
  if (first_bytes.starts_with(wide_prefix)) first_bytes.remove_prefix(wide_prefix.size());
  return first_bytes.starts_with(matrix_magic) || first_bytes.starts_with(vector_magic);
}

PetscObject open_petsc(const std::filesystem::path& path) {
  constexpr std::size_t longest_header = 32;
  const std::string start = formats::read_start(path, longest_header);
  const auto source = formats::make_byte_source(path.string(), start);
  if (!starts_like_petsc(start)) source->fail("is not a PETSc binary matrix");
  const bool is_wide = start.starts_with(wide_prefix);
  const bool is_vector = start.substr(is_wide ? wide_prefix.size() : 0).starts_with(vector_magic);

  const int index_bytes = is_wide ? 8 : 4;
  const int header_length = is_vector ? 2 : 4;
  if (source->size() < header_length * index_bytes) source->fail("is cut off within its header");
  Sections sections(source, index_bytes);
  std::array<std::int64_t, 4> header{0, 0, 1, dense_marker};
  sections.integers(header_length).read(0, std::span(header).first(header_length));
  const auto [magic, rows, columns, entries] = header;

  std::string described = fmt::format("{} rows and {} columns", rows, columns);
  if (entries != dense_marker) described += fmt::format(" with {} entries", entries);
  if (rows < 1 || columns < 1 || entries < dense_marker) source->fail("the header claims " + described);
  if (entries == dense_marker) {
    sections.open_rest(path, 0, static_cast<double>(rows) * static_cast<double>(columns), described);
    return sections.reals(is_vector ? std::vector{rows} : std::vector{rows, columns});
  }
  sections.open_rest(path, static_cast<double>(rows) + static_cast<double>(entries),
                     static_cast<double>(entries), described);
  return SparseMatrix{.rows = rows,
                      .columns = columns,
                      .row_index = sections.integers(rows),
                      .index_holds_lengths = true,
                      .indices = sections.integers(entries),
                      .values = sections.reals({entries})};
}

}  // namespace triga::mdp
