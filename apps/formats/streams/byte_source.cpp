#include "apps/formats/streams/byte_source.hpp"

#include <fmt/core.h>

#include "runtime/error.hpp"

namespace triga::formats {
namespace {

class FileSource final : public ByteSource {
 public:
  explicit FileSource(io::File file) : ByteSource(file.name(), file.size()), file_(std::move(file)) {}

 private:
  void read_within_bounds(std::int64_t offset, std::span<char> buffer) override {
    if (file_.read_at(offset, buffer) != buffer.size()) fail("the file shrank while it was being read");
  }

  io::File file_;
};

class MemorySource final : public ByteSource {
 public:
  MemorySource(std::string source_name, std::string bytes)
      : ByteSource(std::move(source_name), std::ssize(bytes)), bytes_(std::move(bytes)) {}

 private:
  void read_within_bounds(std::int64_t offset, std::span<char> buffer) override {
    bytes_.copy(buffer.data(), buffer.size(), offset);
  }

  std::string bytes_;
};

}  // namespace

void ByteSource::read_at(std::int64_t offset, std::span<char> buffer) {
  if (offset + std::ssize(buffer) > size_) fail(fmt::format("is cut off after {} bytes", size_));
  if (!buffer.empty()) read_within_bounds(offset, buffer);
}

void ByteSource::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", name_, cause));
}

std::shared_ptr<ByteSource> make_byte_source(io::File file) {
  return std::make_shared<FileSource>(std::move(file));
}

std::shared_ptr<ByteSource> make_byte_source(std::string name, std::string bytes) {
  return std::make_shared<MemorySource>(std::move(name), std::move(bytes));
}

}  // namespace triga::formats
