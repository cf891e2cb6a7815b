#include "apps/gemm/checkpoint/part_file.hpp"

#include <fmt/core.h>

#include "runtime/checkpoint/checkpoint_directory.hpp"
#include "runtime/support/log.hpp"

namespace triga::gemm {
namespace {

namespace fs = std::filesystem;

SealedFormat file_format() {
  return {"gemm checkpoint", 2};
}

std::string section_of(std::size_t index) {
  return fmt::format("numbers {}", index);
}

/// A region is stored as cells of a megabyte at most, so that tiles of any other size are cheap to read from
/// it. Both the cells and their numbers go column by column. Calls `visit(cell, first number)` for those that
/// meet `wanted`.
template <class Visit>
void for_each_cell(const Block& region, const Block& wanted, Visit visit) {
  constexpr std::int64_t cell_size = 1 << 17;
  constexpr std::int64_t usual_width = 128;
  const auto [rows, columns] = region;
  const std::int64_t height = std::min(rows.size(), cell_size / std::min(columns.size(), usual_width));
  const std::int64_t width = cell_size / height;
  for (auto j = (wanted.columns.begin - columns.begin) / width;
       columns.begin + j * width < wanted.columns.end; ++j) {
    for (auto i = (wanted.rows.begin - rows.begin) / height; rows.begin + i * height < wanted.rows.end; ++i) {
      const Block cell{tile_of(rows, i, height), tile_of(columns, j, width)};
      visit(cell, j * width * rows.size() + i * height * cell.columns.size());
    }
  }
}

bool is_flipped(const SealedReader& file, bool is_run_transposed) {
  return (file.value<char>("transposed") != 0) != is_run_transposed;
}

class SavedSource final : public SourceOf<SavedSource> {
 public:
  SavedSource(std::vector<fs::path> files, std::vector<SavedRegion> regions, bool is_transposed)
      : files_(std::move(files)), regions_(std::move(regions)), is_transposed_(is_transposed) {}

  template <class T>
  void read_as(const Panel<T>& wanted) const {
    std::vector<T> numbers;
    for (const SavedRegion& saved : regions_) {
      if (saved.region.block.overlap(wanted.block).empty()) continue;
      // There may be more files than a process can have open.
      const SealedReader file(files_[saved.file], file_format());
      const bool flips = is_flipped(file, is_transposed_);
      const Panel<T> panel = flips ? wanted.transposed() : wanted;
      const Block stored = flips ? saved.region.block.transposed() : saved.region.block;
      for_each_cell(stored, stored.overlap(panel.block), [&](const Block& cell, std::int64_t first) {
        numbers.resize(cell.size());
        file.read(section_of(saved.index), std::span(numbers), first);
        const auto from = Panel<T>::by_columns(cell, numbers.data());
        const auto [rows, columns] = cell.overlap(panel.block);
        for (auto column = columns.begin; column < columns.end; ++column) {
          for (auto row = rows.begin; row < rows.end; ++row) panel(row, column) = from(row, column);
        }
      });
    }
  }

 private:
  std::vector<fs::path> files_;
  std::vector<SavedRegion> regions_;
  bool is_transposed_;
};

}  // namespace

bool is_part_file(const fs::path& path) {
  const auto kind = sealed_kind_of(path);
  return kind && (kind->empty() || kind == file_format().kind);
}

PartWriter::PartWriter(const fs::path& path, const Product& product, std::vector<Region> regions)
    : file_(path, file_format()), precision_(product.precision), regions_(std::move(regions)) {
  const std::string facts = product.fingerprint.text();
  file_.append("problem", std::span(facts));
  file_.append_value("transposed", product.is_transposed);
  file_.append("regions", std::span(regions_));
}

void PartWriter::write(std::size_t index, const std::function<void(const Block&, std::span<char>)>& fill) {
  std::vector<char> numbers;
  for_each_cell(regions_[index].block, regions_[index].block, [&](const Block& cell, std::int64_t /*first*/) {
    numbers.resize(cell.size() * bytes_of(precision_));
    fill(cell, numbers);
    file_.append(section_of(index), std::span(numbers));
  });
}

std::vector<SavedRegion> inspect_part(const fs::path& path, std::size_t file, const Product& product) {
  std::vector<SavedRegion> sound;
  std::string damage;
  try {
    const SealedReader reader(path, file_format());
    if (const auto difference = product.fingerprint.difference_of(Fingerprint(reader.text("problem"))))
      refuse_other_problem(path.parent_path(), *difference);
    if (reader.version() == 1 && !product.holds_factors) {
      if (file == 0)
        log::warning(
            "the checkpoint is of an earlier release, which rounded alpha or beta away; starting anew");
      return {};
    }
    const bool flips = is_flipped(reader, product.is_transposed);
    const auto regions = reader.all<Region>("regions");
    for (std::size_t index = 0; index < regions.size(); ++index) {
      const auto& [stored, terms] = regions[index];
      const Block block = flips ? stored.transposed() : stored;
      try {
        if (block.overlap(product.whole) != block || block.rows.begin >= block.rows.end ||
            block.columns.begin >= block.columns.end || terms < 0 || terms > product.terms ||
            reader.bytes(section_of(index)) != block.size() * bytes_of(product.precision)) {
          throw DamagedFile(path.string() + ": is damaged: it names a block that it cannot hold");
        }
        reader.verify(section_of(index));
        sound.push_back({{block, terms}, file, index});
      } catch (const DamagedFile& fault) {
        damage = fault.what();
      }
    }
  } catch (const DamagedFile& fault) {
    damage = fault.what();
  }
  if (!damage.empty()) log::warning("{}; that part is computed again", damage);
  return sound;
}

Matrix saved_matrix(std::vector<fs::path> files, std::vector<SavedRegion> regions, const Product& product) {
  return {
      .name = "the checkpoint",
      .source = std::make_shared<SavedSource>(std::move(files), std::move(regions), product.is_transposed),
      .precision = product.precision,
      .window = product.whole};
}

}  // namespace triga::gemm
