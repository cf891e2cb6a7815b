#include "apps/formats/text/text_stream.hpp"

#include <string>
#include <utility>

#include "apps/formats/text/text_converter.hpp"
#include "runtime/error.hpp"

namespace triga::formats {
namespace {

constexpr std::size_t converted_bytes = 1 << 16;

class Utf16Stream final : public ByteStream {
 public:
  Utf16Stream(std::unique_ptr<ByteStream> encoded, std::string name)
      : encoded_(std::move(encoded)), name_(std::move(name)) {}

  std::size_t read(std::span<char> buffer) override {
    std::size_t done = 0;
    while (done < buffer.size() && (!unread_.empty() || convert_chunk())) {
      const std::size_t count = unread_.copy(&buffer[done], buffer.size() - done);
      unread_.remove_prefix(count);
      done += count;
    }
    return done;
  }

 private:
  bool convert_chunk() {
    const std::size_t left_over = input_.size();
    input_.resize(converted_bytes);
    input_.resize(left_over + encoded_->read(std::span(input_).subspan(left_over)));
    std::string_view rest = input_;
    unread_ = std::string_view(output_.data(), converter_.convert(rest, output_));
    if (!rest.empty() && rest.size() == input_.size()) throw InputError(name_ + ": is damaged UTF-16 text");
    input_.erase(0, input_.size() - rest.size());
    return !unread_.empty() || !input_.empty();
  }

  std::unique_ptr<ByteStream> encoded_;
  std::string name_;
  TextConverter converter_{"UTF-16", "UTF-8"};
  std::string input_;
  std::string output_ = std::string(2 * converted_bytes, '\0');
  std::string_view unread_;
};

}  // namespace

std::unique_ptr<ByteStream> open_text_stream(const std::filesystem::path& path) {
  std::string start = read_start(path, 3);
  auto stream = open_stream(path);
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    return std::make_unique<Utf16Stream>(std::move(stream), path.string());
  }
  if (start == "\xef\xbb\xbf") stream->read(start);
  return stream;
}

}  // namespace triga::formats
