#include "apps/gemm/files/tiles_manifest.hpp"

#include <fmt/core.h>

#include <limits>
#include <map>
#include <tuple>

#include "apps/formats/text/line_reader.hpp"
#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::gemm {
namespace {

using formats::LineReader;
using formats::take_word;

/// The current line after its first word, which must be `keyword`.
std::string_view after(std::string_view keyword, const LineReader& lines) {
  std::string_view rest = lines.line();
  if (const auto word = take_word(rest); word != keyword) lines.fail_expecting(formats::quote(keyword), word);
  return rest;
}

TilesManifest::Slice read_slice(const LineReader& lines, const Block& whole) {
  std::string_view rest = after("slice", lines);
  const auto take_range = [&] {
    return IndexRange{lines.count(take_word(rest), "a first index"),
                      lines.count(take_word(rest), "an end index")};
  };
  const Block block{take_range(), take_range()};
  if (block.empty() || block.overlap(whole) != block)
    lines.fail("the slice is empty, or not inside the matrix");
  if (rest.empty() || rest.find('/') != std::string_view::npos) {
    lines.fail_expecting("the name of a file in this folder", rest);
  }
  return {block, std::string(rest)};
}

/// Sweeps down the rows, keeping the slices that the current row crosses in the order of their columns.
void refuse_overlaps(const std::vector<TilesManifest::Slice>& slices,
                     const std::vector<std::int64_t>& line_numbers, const LineReader& lines) {
  std::vector<std::tuple<std::int64_t, bool, std::size_t>> edges;
  for (std::size_t index = 0; index < slices.size(); ++index) {
    edges.emplace_back(slices[index].block.rows.begin, true, index);
    edges.emplace_back(slices[index].block.rows.end, false, index);
  }
  std::ranges::sort(edges);
  std::map<std::int64_t, std::size_t> by_end_column;
  for (const auto& [row, is_top, index] : edges) {
    const IndexRange columns = slices[index].block.columns;
    if (!is_top) {
      by_end_column.erase(columns.end);
      continue;
    }
    const auto next = by_end_column.upper_bound(columns.begin);
    if (next != by_end_column.end() && slices[next->second].block.columns.begin < columns.end) {
      lines.fail_at(line_numbers[std::max(index, next->second)],
                    "the slice overlaps " + formats::quote(slices[std::min(index, next->second)].file));
    }
    by_end_column.emplace(columns.end, index);
  }
}

}  // namespace

TilesManifest TilesManifest::read(const std::filesystem::path& folder) {
  if (std::error_code error; !std::filesystem::exists(folder / file_name, error) && !error) {
    throw InputError(
        fmt::format("{}: is a folder with no {}, so not a .tiles folder", folder.string(), file_name));
  }
  LineReader lines(folder / file_name);
  lines.next_without_comment('#');
  if (const auto found = lines.count(after("triga-tiles", lines), "a version"); found != version) {
    lines.fail(
        fmt::format("this is version {} of the format, and this Triga reads version {}", found, version));
  }
  lines.next_without_comment('#');
  std::string_view rest = after("shape", lines);
  TilesManifest manifest{.whole = {{0, lines.count(take_word(rest), "the number of rows")},
                                   {0, lines.count(take_word(rest), "the number of columns")}}};
  lines.expect_end(rest);
  std::int64_t uncovered = 0;
  if (__builtin_mul_overflow(manifest.whole.rows.end, manifest.whole.columns.end, &uncovered)) {
    lines.fail("the shape is too large");
  }
  if (uncovered == 0 && std::max(manifest.whole.rows.end, manifest.whole.columns.end) >
                            std::numeric_limits<std::int32_t>::max())
    lines.fail("an empty matrix has fewer than 2^31 rows and columns");
  std::vector<std::int64_t> line_numbers;
  while (lines.next_without_comment('#')) {
    manifest.slices.push_back(read_slice(lines, manifest.whole));
    line_numbers.push_back(lines.line_number());
  }
  refuse_overlaps(manifest.slices, line_numbers, lines);
  for (const Slice& slice : manifest.slices) uncovered -= slice.block.size();
  if (uncovered > 0) lines.fail(fmt::format("the slices leave out {} elements of the matrix", uncovered));
  return manifest;
}

void TilesManifest::write(const std::filesystem::path& folder) const {
  std::string text =
      fmt::format("triga-tiles {}\nshape {} {}\n", version, whole.rows.size(), whole.columns.size());
  text += "# slice FIRST_ROW END_ROW FIRST_COLUMN END_COLUMN FILE, counting from 0 and without the ends\n";
  for (const auto& [block, file] : slices) {
    text += fmt::format("slice {} {} {} {} {}\n", block.rows.begin, block.rows.end, block.columns.begin,
                        block.columns.end, file);
  }
  const auto file = io::File::create(folder / file_name, folder / file_name);
  file.append(text);
  file.sync();
}

}  // namespace triga::gemm
