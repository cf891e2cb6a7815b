#include "apps/formats/streams/byte_stream.hpp"

#include <fmt/core.h>

#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "apps/formats/streams/decompression.hpp"
#include "apps/formats/streams/tar_stream.hpp"
#include "runtime/error.hpp"

namespace triga::formats {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t copy_bytes = 1 << 18;

enum class Compression { none, gzip, xz };

Compression detect_compression(const io::File& file) {
  std::string start(10, '\0');
  start.resize(file.read_at(0, start));
  if (start.starts_with("\x1f\x8b")) return Compression::gzip;
  if (start.starts_with("\xfd\x37zXZ\0"sv)) return Compression::xz;
  const bool is_bzip2 = start.starts_with("BZh") && start.ends_with("1AY&SY");
  if (is_bzip2 || start.starts_with("\x28\xb5\x2f\xfd")) {
    throw InputError(file.name() + ": is compressed with " + (is_bzip2 ? "bzip2" : "zstd") +
                     "; unpack it, or use gzip or xz");
  }
  return Compression::none;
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

std::unique_ptr<ByteStream> decompress(io::File file, Compression compression) {
  std::string name = file.name();
  auto plain = std::make_unique<PlainStream>(std::move(file));
  if (compression == Compression::gzip) return decompress_gzip(std::move(plain), std::move(name));
  if (compression == Compression::xz) return decompress_xz(std::move(plain), std::move(name));
  return plain;
}

}  // namespace

std::unique_ptr<ByteStream> open_stream(const std::filesystem::path& path) {
  io::File file = io::File::open(path);
  const Compression compression = detect_compression(file);
  auto stream = decompress(std::move(file), compression);
  if (compression == Compression::none) return stream;

  std::string start(tar_header_bytes, '\0');
  start.resize(stream->read(start));
  stream = decompress(io::File::open(path), compression);
  return starts_like_tar(start) ? open_file_in_tar(std::move(stream), path.string()) : std::move(stream);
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
  return detect_compression(file) != Compression::none;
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
