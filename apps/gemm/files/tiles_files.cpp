#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <set>

#include "apps/formats/text/text.hpp"
#include "apps/gemm/files/columns.hpp"
#include "apps/gemm/files/formats.hpp"
#include "apps/gemm/files/tiles_manifest.hpp"
#include "apps/gemm/files/work_file.hpp"
#include "runtime/error.hpp"
#include "runtime/io/commit.hpp"
#include "runtime/io/run_files.hpp"

// A folder may have more slices than a process may have open files, so each is opened when it is used.

namespace triga::gemm {
namespace {

namespace fs = std::filesystem;
using io::File;

constexpr std::int64_t usual_slice_size = 4096;
constexpr std::int64_t max_slices = 1 << 16;

Matrix open_slice(const fs::path& folder, const TilesManifest::Slice& slice) {
  Matrix matrix = open_npy_matrix(folder / slice.file);
  if (matrix.rows() == slice.block.rows.size() && matrix.columns() == slice.block.columns.size())
    return matrix;
  throw InputError(fmt::format("{}: is {} x {}, but {} says {} x {}", matrix.name, matrix.rows(),
                               matrix.columns(), TilesManifest::file_name, slice.block.rows.size(),
                               slice.block.columns.size()));
}

class TilesSource final : public SourceOf<TilesSource> {
 public:
  TilesSource(fs::path folder, TilesManifest manifest, bool is_by_rows)
      : folder_(std::move(folder)), manifest_(std::move(manifest)), is_by_rows_(is_by_rows) {}

  template <class T>
  void read_as(const Panel<T>& stored) const {
    const Panel<T> panel = is_by_rows_ ? stored.transposed() : stored;
    for (const auto& slice : manifest_.slices) {
      const Block part = panel.block.overlap(slice.block);
      if (part.empty()) continue;
      open_slice(folder_, slice)
          .read(panel.part(part).shifted(-slice.block.rows.begin, -slice.block.columns.begin));
    }
  }

 private:
  fs::path folder_;
  TilesManifest manifest_;
  bool is_by_rows_;
};

TilesManifest cut_into_slices(const Block& whole, const Output& output) {
  std::int64_t height = output.slice_size;
  std::int64_t width = output.slice_size;
  if (output.slice_size == 0) {
    // The slices of a thin matrix are longer, to be as large as others.
    const auto length_beside = [](IndexRange other) {
      return usual_slice_size * usual_slice_size /
             std::clamp<std::int64_t>(other.size(), 1, usual_slice_size);
    };
    height = length_beside(whole.columns);
    width = length_beside(whole.rows);
  }
  const std::int64_t down = divide_up(whole.rows.size(), height);
  const std::int64_t across = divide_up(whole.columns.size(), width);
  if (down * across > max_slices) {
    throw InputError(fmt::format("{}: would have {} slices, and the most is {}; give a larger --slice-size",
                                 output.path.string(), down * across, max_slices));
  }
  TilesManifest manifest{.whole = whole};
  for (std::int64_t index = 0; index < down * across; ++index) {
    const Block block{tile_of(whole.rows, index / across, height),
                      tile_of(whole.columns, index % across, width)};
    manifest.slices.push_back({block, fmt::format("slice-{}-{}.npy", index / across, index % across)});
  }
  return manifest;
}

class TilesSink final : public Sink {
 public:
  TilesSink(Workspace& workspace, const Output& output, const Block& whole, Precision precision)
      : workspace_(workspace),
        ranks_(workspace.runtime.ranks()),
        output_(output),
        precision_(precision),
        target_(tiles_target(output.path)),
        temporary_(unused_path(ranks_, target_.parent_path())) {
    require_disk(target_.parent_path(), static_cast<double>(whole.size() * bytes_of(precision)), output.path);
    manifest_ = cut_into_slices(whole, output);
    ranks_.together([&] {
      if (ranks_.rank() > 0) return;
      std::error_code error;
      remover_.emplace(temporary_);
      fs::create_directory(temporary_, error);
      if (error) throw Error(io::cannot_write(output.path, error.message()));
      manifest_.write(temporary_);
      for (const auto& slice : manifest_.slices) {
        const File file = open(slice, O_CREAT | O_EXCL);
        const std::string header = header_of(slice);
        file.reserve(std::ssize(header) + slice.block.size() * bytes_of(precision));
        file.write_at(0, header);
      }
    });
  }

  [[nodiscard]] bool takes_transpose() const override { return !output_.fortran_order; }

  void write(const Block& block, std::span<const char> numbers) const override {
    for (const auto& slice : manifest_.slices) {
      const Block stored = takes_transpose() ? slice.block.transposed() : slice.block;
      if (block.overlap(stored).empty()) continue;
      write_columns(open(slice, 0), std::ssize(header_of(slice)), stored, block, numbers);
    }
  }

  void read(const Block& block, std::span<char> numbers) const override {
    for (const auto& slice : manifest_.slices) {
      const Block stored = takes_transpose() ? slice.block.transposed() : slice.block;
      if (block.overlap(stored).empty()) continue;
      read_back_columns(open(slice, 0), std::ssize(header_of(slice)), stored, block, numbers);
    }
  }

  void commit() override {
    const BusyClock::Interval busy(workspace_.writing);
    ranks_.together([&] {
      for (const auto& slice : manifest_.slices) open(slice, 0).start_sync(0, 0);
      for (const auto& slice : manifest_.slices) open(slice, 0).sync();
    });
    ranks_.together([&] {
      if (ranks_.rank() > 0) return;
      tiles_target(output_.path);
      io::commit(temporary_, target_, output_.path);
    });
  }

 private:
  [[nodiscard]] File open(const TilesManifest::Slice& slice, int flags) const {
    return File::open_to_write(temporary_ / slice.file, flags, output_.path / slice.file);
  }

  [[nodiscard]] std::string header_of(const TilesManifest::Slice& slice) const {
    return npy_header_of(slice.block, precision_, output_.fortran_order);
  }

  Workspace& workspace_;
  Ranks& ranks_;
  Output output_;
  Precision precision_;
  fs::path target_;
  fs::path temporary_;
  /// After the commit, it removes the older folder.
  std::optional<TemporaryPath> remover_;
  TilesManifest manifest_;
};

}  // namespace

Matrix open_tiles(const fs::path& folder) {
  const TilesManifest manifest = TilesManifest::read(folder);
  Matrix matrix{.name = folder.string(), .precision = Precision::float32};
  std::vector<std::string> missing;
  for (const auto& slice : manifest.slices) {
    if (std::error_code error; !fs::exists(folder / slice.file, error) && !error) {
      missing.push_back(slice.file);
      continue;
    }
    const Matrix part = open_slice(folder, slice);
    matrix.precision = std::max(matrix.precision, part.precision);
    matrix.is_transposed = part.is_transposed;
  }
  if (!missing.empty()) {
    throw InputError(fmt::format("{}: lacks {} of its {} slices: {}", matrix.name, missing.size(),
                                 manifest.slices.size(), formats::quote_list(missing)));
  }
  if (manifest.slices.empty()) matrix.precision = Precision::float64;
  matrix.window = matrix.is_transposed ? manifest.whole.transposed() : manifest.whole;
  matrix.source = std::make_shared<TilesSource>(folder, manifest, matrix.is_transposed);
  return matrix;
}

fs::path tiles_target(const fs::path& path) {
  const auto refuse = [&](const std::string& cause) { throw InputError(io::cannot_write(path, cause)); };
  std::error_code error;
  fs::path target = fs::weakly_canonical(
      fs::absolute(io::follow_links(path.has_filename() ? path : path.parent_path())), error);
  if (error) refuse(error.message());
  if (!target.has_filename()) target = target.parent_path();
  if (::access(target.parent_path().c_str(), W_OK) != 0) refuse(io::last_system_error());
  if (!fs::exists(target, error)) return target;
  if (!fs::is_directory(target, error)) refuse("it is a file, not a folder");
  if (::access(target.c_str(), R_OK | W_OK) != 0) refuse(io::last_system_error());

  std::set<fs::path> replaceable{TilesManifest::file_name};
  if (fs::exists(target / TilesManifest::file_name, error)) {
    const io::Inspection inspection;
    for (const auto& slice : TilesManifest::read(target).slices) replaceable.insert(slice.file);
  }
  for (const auto& entry : fs::directory_iterator(target)) {
    io::note_replacement(entry.path(), path);
    if (replaceable.contains(entry.path().filename()) && !entry.is_directory()) continue;
    refuse(fmt::format("it holds {}, which is not one of its slices and would be lost",
                       formats::quote(entry.path().filename().string())));
  }
  return target;
}

std::unique_ptr<Sink> make_tiles_sink(Workspace& workspace, const Output& output, const Block& whole,
                                      Precision precision) {
  return std::make_unique<TilesSink>(workspace, output, whole, precision);
}

}  // namespace triga::gemm
