#include "apps/gemm/files/tiles_manifest.hpp"

#include <fmt/core.h>

#include "apps/formats/line_reader.hpp"
#include "apps/formats/text.hpp"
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

TilesManifest::Slice read_slice(const LineReader& lines, const TilesManifest& so_far) {
  std::string_view rest = after("slice", lines);
  const auto take_range = [&] {
    return IndexRange{lines.count(take_word(rest), "a first index"),
                      lines.count(take_word(rest), "an end index")};
  };
  const Block block{take_range(), take_range()};
  if (block.empty() || block.overlap(so_far.whole) != block)
    lines.fail("the slice is empty, or not inside the matrix");
  if (rest.empty() || rest.find('/') != std::string_view::npos) {
    lines.fail_expecting("the name of a file in this folder", rest);
  }
  for (const auto& earlier : so_far.slices) {
    if (!earlier.block.overlap(block).empty())
      lines.fail("the slice overlaps " + formats::quote(earlier.file));
  }
  return {block, std::string(rest)};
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
  while (lines.next_without_comment('#')) {
    manifest.slices.push_back(read_slice(lines, manifest));
    uncovered -= manifest.slices.back().block.size();
  }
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
  const auto file = formats::File::create(folder / file_name, folder / file_name);
  file.append(text);
  file.sync();
}

}  // namespace triga::gemm
