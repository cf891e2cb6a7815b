#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "apps/gemm/files/columns.hpp"
#include "apps/gemm/files/formats.hpp"
#include "apps/gemm/files/text_spool.hpp"

namespace triga::gemm {
namespace {

using formats::MatrixEntry;
using Symmetry = formats::MatrixMarketHeader::Symmetry;

/// Entries may come in any order. So that a block need not go through all of them, each piece is sorted into
/// a grid of cells over its bounds, and stored after the table of where each cell starts.
class Cells {
 public:
  static constexpr std::int64_t per_side = 32;
  using Starts = std::array<std::int32_t, per_side * per_side + 1>;

  explicit Cells(const Block& bounds)
      : bounds_(bounds), row_shift_(shift_for(bounds.rows)), column_shift_(shift_for(bounds.columns)) {}

  [[nodiscard]] std::int64_t down(std::int64_t row) const { return (row - bounds_.rows.begin) >> row_shift_; }
  [[nodiscard]] std::int64_t across(std::int64_t column) const {
    return (column - bounds_.columns.begin) >> column_shift_;
  }
  [[nodiscard]] std::int64_t of(const MatrixEntry& entry) const {
    return across(entry.column) * per_side + down(entry.row);
  }

 private:
  static int shift_for(IndexRange range) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>((range.size() - 1) / per_side)));
  }

  Block bounds_;
  int row_shift_;
  int column_shift_;
};

Block bounds_of(std::span<const MatrixEntry> entries) {
  const auto range_of = [&](std::int32_t MatrixEntry::*index) {
    const auto [least, greatest] = std::ranges::minmax(entries, {}, index);
    return IndexRange{least.*index, greatest.*index + 1};
  };
  return {range_of(&MatrixEntry::row), range_of(&MatrixEntry::column)};
}

std::span<const char> pack_entries(formats::EntryParser& parser, std::string_view text,
                                   TextSpool::Buffers& buffers, Block& bounds) {
  buffers.entries.clear();
  parser.parse(text, buffers.entries);
  if (buffers.entries.empty()) return {};
  bounds = bounds_of(buffers.entries);
  const Cells cells(bounds);
  Cells::Starts starts{};
  for (const MatrixEntry& entry : buffers.entries) ++starts[cells.of(entry) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  buffers.packed.resize(sizeof starts + buffers.entries.size() * sizeof(MatrixEntry));
  std::memcpy(buffers.packed.data(), starts.data(), sizeof starts);
  // The sort is stable, so entries in the same place are added in the file's order.
  for (const MatrixEntry& entry : buffers.entries) {
    std::memcpy(&buffers.packed[sizeof starts + starts[cells.of(entry)]++ * sizeof entry], &entry,
                sizeof entry);
  }
  return buffers.packed;
}

class CoordinateTextSource final : public SourceOf<CoordinateTextSource> {
 public:
  CoordinateTextSource(Workspace& workspace, const formats::MatrixMarketHeader& header)
      : spool_(workspace, header, pack_entries), name_(header.path), symmetry_(header.symmetry) {}

  void prepare(const Block& /*block*/) override { spool_.parse_all(); }
  void prepare_all() override { spool_.parse_all(); }

  template <class T>
  void read_as(const Panel<T>& panel) const {
    const Panel<T> in_order = panel.row_step <= panel.column_step ? panel : panel.transposed();
    for (auto column = in_order.block.columns.begin; column < in_order.block.columns.end; ++column) {
      for (auto row = in_order.block.rows.begin; row < in_order.block.rows.end; ++row)
        in_order(row, column) = 0;
    }
    const auto add = [this](T& sum, double value) { sum = narrow<T>(sum + value, name_); };
    for_each_in(panel.block,
                [&](const MatrixEntry& entry) { add(panel(entry.row, entry.column), entry.value); });
    if (symmetry_ == Symmetry::general) return;
    const double sign = symmetry_ == Symmetry::skew ? -1 : 1;
    for_each_in(panel.block.transposed(), [&](const MatrixEntry& entry) {
      if (entry.row != entry.column) add(panel(entry.column, entry.row), sign * entry.value);
    });
  }

 private:
  template <class Visit>
  void for_each_in(const Block& block, Visit visit) const {
    Cells::Starts starts{};
    std::vector<MatrixEntry> entries;
    for (const TextSpool::Piece& piece : spool_.pieces()) {
      const Block part = block.overlap(piece.bounds);
      if (part.empty()) continue;
      const Cells cells(piece.bounds);
      spool_.file().read(piece.offset, bytes_in<std::int32_t>(starts));
      for (auto across = cells.across(part.columns.begin); across <= cells.across(part.columns.end - 1);
           ++across) {
        const std::int64_t first = starts[across * Cells::per_side + cells.down(part.rows.begin)];
        entries.resize(starts[across * Cells::per_side + cells.down(part.rows.end - 1) + 1] - first);
        spool_.file().read(piece.offset + sizeof starts + first * sizeof(MatrixEntry),
                           bytes_in(std::span(entries)));
        for (const MatrixEntry& entry : entries) {
          if (part.rows.contains(entry.row) && part.columns.contains(entry.column)) visit(entry);
        }
      }
    }
  }

  TextSpool spool_;
  std::string name_;
  Symmetry symmetry_;
};

}  // namespace

std::shared_ptr<Source> make_coordinate_text_source(Workspace& workspace,
                                                    const formats::MatrixMarketHeader& header) {
  return std::make_shared<CoordinateTextSource>(workspace, header);
}

}  // namespace triga::gemm
