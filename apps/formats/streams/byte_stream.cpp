#include "apps/formats/streams/byte_stream.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>
#include <vector>

#include "apps/formats/streams/decompression.hpp"
#include "apps/formats/streams/file_kind.hpp"
#include "apps/formats/streams/tar_stream.hpp"
#include "runtime/error.hpp"

namespace triga::formats {
namespace {

constexpr std::size_t copy_bytes = 1 << 18;

/// Refuses a compression that cannot be read.
FileKind kind_of_file(const io::File& file) {
  std::string start(magic_bytes, '\0');
  start.resize(file.read_at(0, start));
  const FileKind kind = kind_of(start);
  if (kind == FileKind::bzip2 || kind == FileKind::zstd) {
    throw InputError(fmt::format("{}: is compressed with {}; unpack it, or use gzip or xz", file.name(),
                                 kind == FileKind::bzip2 ? "bzip2" : "zstd"));
  }
  return kind;
}

class PlainStream final : public ByteStream {
 public:
  explicit PlainStream(io::File file) : file_(std::move(file)) {}

  std::size_t read(std::span<char> buffer) override {
    const std::size_t count = file_.read_at(offset_, buffer);
    offset_ += static_cast<std::int64_t>(count);
    return count;
  }

 private:
  io::File file_;
  std::int64_t offset_ = 0;
};

std::unique_ptr<ByteStream> decompress(io::File file) {
  const FileKind kind = kind_of_file(file);
  std::string name = file.name();
  auto plain = std::make_unique<PlainStream>(std::move(file));
  if (kind == FileKind::gzip) return decompress_gzip(std::move(plain), std::move(name));
  if (kind == FileKind::xz) return decompress_xz(std::move(plain), std::move(name));
  return plain;
}

}  // namespace

std::unique_ptr<ByteStream> open_stream(const std::filesystem::path& path) {
  io::File file = io::File::open(path);
  if (!is_compressed(file)) return std::make_unique<PlainStream>(std::move(file));

  std::string start(magic_bytes, '\0');
  start.resize(decompress(std::move(file))->read(start));
  auto stream = decompress(io::File::open(path));
  return kind_of(start) == FileKind::tar ? open_file_in_tar(std::move(stream), path.string())
                                         : std::move(stream);
}

io::File open_unpacked(const std::filesystem::path& path) {
  return open_unpacked(path, HUGE_VAL);
}

io::File open_unpacked(const std::filesystem::path& path, double described_bytes) {
  io::File file = io::File::open(path);
  if (!is_compressed(file)) return file;
  io::File unpacked = io::File::scratch(path.string() + " (unpacked in TMPDIR)");
  const auto stream = open_stream(path);
  std::vector<char> buffer(copy_bytes);
  while (const std::size_t count = stream->read(buffer)) {
    unpacked.append({buffer.data(), count});
    if (static_cast<double>(unpacked.size()) <= described_bytes) continue;
    throw InputError(fmt::format("{}: unpacks to more than the {:.0f} bytes that its header describes",
                                 path.string(), described_bytes));
  }
  return unpacked;
}

bool is_compressed(const io::File& file) {
  const FileKind kind = kind_of_file(file);
  return kind == FileKind::gzip || kind == FileKind::xz;
}

std::string read_start(const std::filesystem::path& path, std::size_t bytes) {
  std::string start(bytes, '\0');
  start.resize(open_stream(path)->read(start));
  return start;
}

bool holds_at_least(const std::filesystem::path& path, std::int64_t bytes) {
  const io::File file = io::File::open(path);
  if (file.size() >= bytes) return true;
  if (!is_compressed(file)) return false;
  const auto stream = open_stream(path);
  std::vector<char> buffer(copy_bytes);
  while (bytes > 0) {
    const std::size_t count = stream->read(buffer);
    if (count == 0) return false;
    bytes -= static_cast<std::int64_t>(count);
  }
  return true;
}

}  // namespace triga::formats
