#include <fmt/core.h>

#include "apps/formats/numpy/npy_header.hpp"
#include "apps/formats/numpy/number_array.hpp"
#include "apps/gemm/files/columns.hpp"
#include "apps/gemm/files/formats.hpp"
#include "apps/gemm/files/work_file.hpp"
#include "runtime/host_task.hpp"

namespace triga::gemm {
namespace {

bool holds_floats_of(formats::NumberType type, std::size_t bytes) {
  return type.kind == formats::NumberType::Kind::floating && std::cmp_equal(type.bytes, bytes);
}

class NpySource final : public SourceOf<NpySource> {
 public:
  NpySource(std::shared_ptr<formats::ByteSource> bytes, std::int64_t start, formats::NumberArray array,
            std::int64_t rows)
      : bytes_(std::move(bytes)), start_(start), array_(std::move(array)), rows_(rows) {}

  template <class T>
  void read_as(const Panel<T>& panel) const {
    // It converts through a buffer of its own, which tasks cannot share.
    formats::NumberArray array = array_;
    const bool is_as_wanted =
        holds_floats_of(array.type(), sizeof(T)) && array.type().order == std::endian::native;
    read_columns(panel, rows_, [&](std::int64_t first, std::span<T> values) {
      if (is_as_wanted) return bytes_->read_at(start_ + first * std::int64_t{sizeof(T)}, bytes_in(values));
      read_narrowed(first, values, array.name(),
                    [&](std::int64_t from, std::span<double> wide) { array.read(from, wide); });
    });
  }

 private:
  std::shared_ptr<formats::ByteSource> bytes_;
  std::int64_t start_;
  formats::NumberArray array_;
  std::int64_t rows_;
};

class NpySink final : public Sink {
 public:
  NpySink(Workspace& workspace, const Output& output, const Block& whole, Precision precision)
      : workspace_(workspace),
        output_(output.path),
        work_(workspace.runtime.ranks(), Workspace::folder_of(output_.temporary()), output.path),
        is_by_rows_(!output.fortran_order),
        stored_(is_by_rows_ ? whole.transposed() : whole),
        column_bytes_(stored_.rows.size() * bytes_of(precision)) {
    const std::string header = npy_header_of(whole, precision, output.fortran_order);
    start_ = std::ssize(header);
    const std::int64_t bytes = start_ + stored_.columns.size() * column_bytes_;
    workspace.runtime.ranks().together([&] {
      if (workspace.runtime.ranks().rank() > 0) return;
      require_disk(Workspace::folder_of(output_.temporary()), static_cast<double>(bytes), output.path);
      work_.file().reserve(bytes);
      work_.file().write_at(0, header);
    });
    work_.share();
  }

  [[nodiscard]] bool takes_transpose() const override { return is_by_rows_; }

  void write(const Block& block, std::span<const char> numbers) const override {
    write_columns(work_.file(), start_, stored_, block, numbers);
  }

  void read(const Block& block, std::span<char> numbers) const override {
    read_back_columns(work_.file(), start_, stored_, block, numbers);
  }

  void complete_columns(std::int64_t end, const Token& written) override {
    const std::int64_t begin = std::exchange(complete_, end);
    const auto send_to_disk = [this, begin, end](auto) {
      const BusyClock::Interval busy(workspace_.writing);
      work_.file().start_sync(start_ + begin * column_bytes_, (end - begin) * column_bytes_);
    };
    submit_on_host(workspace_.runtime, send_to_disk, update(written));
  }

  void commit() override {
    const BusyClock::Interval busy(workspace_.writing);
    work_.commit_as(output_, workspace_);
  }

 private:
  Workspace& workspace_;
  io::OutputFile output_;
  WorkFile work_;
  bool is_by_rows_;
  Block stored_;
  std::int64_t column_bytes_;
  std::int64_t start_ = 0;
  std::int64_t complete_ = 0;
};

}  // namespace

Matrix open_npy_matrix(const std::filesystem::path& path) {
  const auto bytes = formats::open_npy_file(path);
  const std::int64_t start = formats::read_npy_header(*bytes).data_offset;
  const formats::NumberArray array = formats::open_npy(bytes);
  const std::vector<std::int64_t>& shape = array.shape();
  if (shape.empty() || shape.size() > 2) {
    array.fail(
        fmt::format("has the shape {}, not that of a matrix or a vector", formats::format_shape(shape)));
  }
  if (const std::int64_t extra = bytes->size() - start - array.size() * array.type().bytes; extra > 0) {
    array.fail(
        fmt::format("has {} bytes more than its shape {} takes; its header is wrong, or several arrays were "
                    "saved to it",
                    extra, formats::format_shape(shape)));
  }
  Matrix matrix = matrix_of(bytes, start, array);
  matrix.name = path.string();
  return matrix;
}

Matrix matrix_of(const std::shared_ptr<formats::ByteSource>& bytes, std::int64_t start,
                 const formats::NumberArray& array) {
  std::vector<std::int64_t> shape = array.shape();
  const bool is_by_rows = shape.size() == 2 && !array.fortran_order();
  shape.resize(2, 1);
  if (is_by_rows) std::swap(shape[0], shape[1]);
  const bool is_narrow = holds_floats_of(array.type(), 4) || holds_floats_of(array.type(), 2);
  return {.name = array.name(),
          .source = std::make_shared<NpySource>(bytes, start, array, shape[0]),
          .precision = is_narrow ? Precision::float32 : Precision::float64,
          .window = {{0, shape[0]}, {0, shape[1]}},
          .is_transposed = is_by_rows};
}

std::string npy_header_of(const Block& block, Precision precision, bool fortran_order) {
  const char order = std::endian::native == std::endian::little ? '<' : '>';
  return formats::format_npy_header(fmt::format("{}f{}", order, bytes_of(precision)),
                                    std::array{block.rows.size(), block.columns.size()}, fortran_order);
}

std::unique_ptr<Sink> make_npy_sink(Workspace& workspace, const Output& output, const Block& whole,
                                    Precision precision) {
  return std::make_unique<NpySink>(workspace, output, whole, precision);
}

}  // namespace triga::gemm
