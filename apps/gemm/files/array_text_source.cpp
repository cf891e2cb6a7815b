#include "apps/gemm/files/columns.hpp"
#include "apps/gemm/files/formats.hpp"
#include "apps/gemm/files/text_spool.hpp"

namespace triga::gemm {
namespace {

using Symmetry = formats::MatrixMarketHeader::Symmetry;

std::span<const char> pack_values(formats::EntryParser& parser, std::string_view text,
                                  TextSpool::Buffers& buffers, Block& /*bounds*/) {
  buffers.values.clear();
  parser.parse(text, buffers.values);
  return bytes_in(std::span(buffers.values));
}

/// An array file, of which a block can be read as soon as the text up to its last column is parsed.
class ArrayTextSource final : public SourceOf<ArrayTextSource> {
 public:
  ArrayTextSource(Workspace& workspace, const formats::MatrixMarketHeader& header)
      : spool_(workspace, header, pack_values),
        name_(header.path),
        rows_(header.rows),
        symmetry_(header.symmetry) {}

  void prepare(const Block& block) override {
    if (symmetry_ != Symmetry::general) return spool_.parse_all();
    spool_.parse_until((block.columns.end - 1) * rows_ + block.rows.end);
  }

  void prepare_all() override { spool_.parse_all(); }

  template <class T>
  void read_as(const Panel<T>& panel) const {
    if (symmetry_ == Symmetry::general) {
      return read_columns(panel, rows_,
                          [this](std::int64_t first, std::span<T> values) { read_run(first, values); });
    }
    read_triangle(panel, false);
    read_triangle(panel.transposed(), symmetry_ == Symmetry::skew);
  }

 private:
  template <class T>
  void read_run(std::int64_t first, std::span<T> values) const {
    read_narrowed(first, values, name_, [this](std::int64_t entry, std::span<double> wanted) {
      while (!wanted.empty()) {
        const TextSpool::Piece piece = spool_.piece_with(entry);
        const std::int64_t count = std::min(std::ssize(wanted), piece.entries.end - entry);
        spool_.file().read(piece.offset + (entry - piece.entries.begin) * std::int64_t{sizeof(double)},
                           bytes_in(wanted.first(count)));
        wanted = wanted.subspan(count);
        entry += count;
      }
    });
  }

  /// Fills what `panel` has of the diagonal and the triangle below it.
  template <class T>
  void read_triangle(const Panel<T>& panel, bool negate) const {
    const std::int64_t gap = symmetry_ == Symmetry::skew ? 1 : 0;
    const IndexRange rows = panel.block.rows;
    std::vector<T> values;
    for (auto column = panel.block.columns.begin; column < panel.block.columns.end; ++column) {
      if (gap > 0 && rows.contains(column)) panel(column, column) = 0;
      const std::int64_t top = std::max(rows.begin, column + gap);
      if (top >= rows.end) return;
      const std::int64_t in_earlier_columns = column * (rows_ - gap) - column * (column - 1) / 2;
      values.resize(rows.end - top);
      read_run(in_earlier_columns + top - column - gap, std::span(values));
      for (auto row = top; row < rows.end; ++row) {
        panel(row, column) = negate ? 0 - values[row - top] : values[row - top];
      }
    }
  }

  TextSpool spool_;
  std::string name_;
  std::int64_t rows_;
  Symmetry symmetry_;
};

}  // namespace

std::shared_ptr<Source> make_array_text_source(Workspace& workspace,
                                               const formats::MatrixMarketHeader& header) {
  return std::make_shared<ArrayTextSource>(workspace, header);
}

}  // namespace triga::gemm
