#include <fmt/core.h>

#include "apps/formats/numpy/npy_header.hpp"
#include "apps/formats/streams/byte_stream.hpp"
#include "apps/formats/streams/file_kind.hpp"
#include "apps/formats/text/text.hpp"
#include "apps/gemm/files/columns.hpp"
#include "apps/gemm/files/formats.hpp"
#include "runtime/error.hpp"
#include "runtime/io/output_file.hpp"
#include "runtime/rehearsal.hpp"

namespace triga::gemm {
namespace {

class ExampleSource final : public SourceOf<ExampleSource> {
 public:
  explicit ExampleSource(int seed) : seed_(seed) {}

  template <class T>
  void read_as(const Panel<T>& panel) const {
    for (auto column = panel.block.columns.begin; column < panel.block.columns.end; ++column) {
      for (auto row = panel.block.rows.begin; row < panel.block.rows.end; ++row) {
        const auto mixed = static_cast<std::uint32_t>((row + seed_) * (column + 7) + row) * 2654435761U;
        panel(row, column) = static_cast<T>(static_cast<int>(mixed >> 29U) - 4);
      }
    }
  }

 private:
  int seed_;
};

class NullSink final : public Sink {
 public:
  [[nodiscard]] bool takes_transpose() const override { return false; }
  void write(const Block& /*block*/, std::span<const char> /*numbers*/) const override {}
  void commit() override {}
};

}  // namespace

void refuse_in_single_precision(const std::string& file, double value) {
  throw InputError(fmt::format("{}: holds {}, which is too large for single precision", file, value));
}

Matrix open_matrix(Workspace& workspace, const std::filesystem::path& path) {
  std::error_code unreadable;
  if (std::filesystem::is_directory(path, unreadable)) return open_tiles(path);
  if (formats::kind_of(formats::read_start(path, formats::magic_bytes)) == formats::FileKind::npy)
    return open_npy_matrix(path);
  const auto header = formats::read_matrix_market_header(path);
  const auto make_source = header.is_coordinate ? make_coordinate_text_source : make_array_text_source;
  // A dry run reads no tile, and so has nothing parsed.
  return {.name = path.string(),
          .source =
              is_rehearsal(workspace.runtime) ? example_matrix(0, 0).source : make_source(workspace, header),
          .window = {{0, header.rows}, {0, header.columns}},
          .is_text = true};
}

Matrix example_matrix(std::int64_t size, int seed) {
  return {
      .name = "example", .source = std::make_shared<ExampleSource>(seed), .window = {{0, size}, {0, size}}};
}

Output::Format Output::format() const {
  const std::string name = formats::to_lower(path.string());
  if (name.ends_with(".mtx")) return Format::text;
  if (name.ends_with(".mtx.gz")) return Format::gzipped_text;
  if (name.ends_with(".npy")) return Format::npy;
  if (name.ends_with(".tiles") || name.ends_with(".tiles/")) return Format::tiles;
  throw InputError(path.string() + ": an output's name must end in .mtx, .mtx.gz, .npy or .tiles");
}

void check_output(const Output& output) {
  if (output.format() == Output::Format::tiles) {
    tiles_target(output.path);
  } else {
    const io::OutputFile trial(output.path);
  }
}

std::unique_ptr<Sink> create_sink(Workspace& workspace, const Output& output, const Block& whole,
                                  Precision precision) {
  const BusyClock::Interval busy(workspace.writing);
  // Beyond this, offsets would overflow; the check for disk space refuses far smaller ones.
  if (static_cast<double>(whole.rows.size()) * static_cast<double>(whole.columns.size()) > 0x1p57) {
    throw Error(fmt::format("{}: no space: no disk holds {} x {} numbers", output.path.string(),
                            whole.rows.size(), whole.columns.size()));
  }
  if (is_rehearsal(workspace.runtime)) return std::make_unique<NullSink>();
  if (output.format() == Output::Format::npy) return make_npy_sink(workspace, output, whole, precision);
  if (output.format() == Output::Format::tiles) return make_tiles_sink(workspace, output, whole, precision);
  return make_text_sink(workspace, output, whole, precision);
}

}  // namespace triga::gemm
