#include "apps/formats/text/text_stream.hpp"

#include "runtime/io/text_encoding.hpp"

namespace triga::formats {
namespace {

class TextStream final : public ByteStream {
 public:
  explicit TextStream(const std::filesystem::path& path)
      : bytes_(open_stream(path)),
        decoder_([this](std::span<char> buffer) { return bytes_->read(buffer); }, path.string()) {}

  std::size_t read(std::span<char> buffer) override { return decoder_.read(buffer); }

 private:
  std::unique_ptr<ByteStream> bytes_;
  io::TextDecoder decoder_;
};

}  // namespace

std::unique_ptr<ByteStream> open_text_stream(const std::filesystem::path& path) {
  return std::make_unique<TextStream>(path);
}

}  // namespace triga::formats
