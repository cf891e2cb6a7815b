#include "runtime/io/text_encoding.hpp"

#include <fmt/core.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>

#include <cstdint>
#include <utility>

#include "runtime/error.hpp"

// Only RapidJSON's encodings are used. Unlike iconv they choose by the byte order mark themselves, and unlike
// ICU they add no 31 MB of tables to a bundle.

namespace triga::io {
namespace {

constexpr std::size_t decoded_bytes = 1 << 14;

// NOLINTBEGIN(readability-identifier-naming): RapidJSON names these members
/// The input stream that RapidJSON expects. It gives zeros after the end.
class EncodedBytes {
 public:
  using Ch = char;

  explicit EncodedBytes(TextDecoder::Read read) : read_(std::move(read)) { refill(); }

  [[nodiscard]] const char* Peek4() const { return buffer_.data(); }
  char Take() {
    if (taken_ == buffer_.size()) refill();
    if (taken_++ < size_) return buffer_[taken_ - 1];
    ++overrun_;
    return '\0';
  }

  /// How many bytes were taken after the end.
  [[nodiscard]] std::size_t overrun() const { return overrun_; }
  /// Of the latest buffer.
  [[nodiscard]] std::size_t taken() const { return taken_; }
  [[nodiscard]] std::string_view buffered() const { return {buffer_.data(), size_}; }
  [[nodiscard]] std::size_t read_on(std::span<char> buffer) const { return read_(buffer); }

 private:
  void refill() {
    size_ = read_(buffer_);
    taken_ = 0;
  }

  TextDecoder::Read read_;
  // `Peek4` must not find zeros after a shorter file.
  std::string buffer_ = std::string(decoded_bytes, ' ');
  std::size_t size_ = 0;
  std::size_t taken_ = 0;
  std::size_t overrun_ = 0;
};

struct DecodedBytes {
  using Ch = char;

  void Put(char byte) { text += byte; }

  std::string text;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

class TextDecoder::State {
 public:
  State(Read read, std::string name) : bytes_(std::move(read)), name_(std::move(name)) {
    if (units_.GetType() != rapidjson::kUTF8) return;
    // The stream looks one byte ahead.
    start_of_utf8_ = bytes_.taken() - 1;
    unread_ = bytes_.buffered().substr(*start_of_utf8_);
  }

  [[nodiscard]] std::optional<std::size_t> start_of_utf8() const { return start_of_utf8_; }

  std::size_t read(std::span<char> buffer) {
    std::size_t done = 0;
    while (done < buffer.size()) {
      if (unread_.empty() && start_of_utf8_) return done + bytes_.read_on(buffer.subspan(done));
      if (unread_.empty() && !decode_more()) break;
      const std::size_t count = unread_.copy(&buffer[done], buffer.size() - done);
      unread_.remove_prefix(count);
      done += count;
    }
    return done;
  }

 private:
  bool decode_more() {
    using Transcoder = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>;
    decoded_.text.clear();
    while (bytes_.overrun() == 0 && decoded_.text.size() < decoded_bytes) {
      if (units_.Peek() == '\n') ++line_;
      if (!Transcoder::Transcode(units_, decoded_)) fail();
    }
    if (bytes_.overrun() % unit_bytes() != 0) fail();
    unread_ = decoded_.text;
    return !unread_.empty();
  }

  [[nodiscard]] std::size_t unit_bytes() const { return units_.GetType() < rapidjson::kUTF32LE ? 2 : 4; }

  [[noreturn]] void fail() const {
    if (!units_.HasBOM())
      throw InputError(fmt::format("{}:{}: expected text, found binary data", name_, line_));
    throw InputError(fmt::format("{}:{}: is damaged UTF-{} text", name_, line_, 8 * unit_bytes()));
  }

  EncodedBytes bytes_;
  rapidjson::AutoUTFInputStream<unsigned, EncodedBytes> units_{bytes_};
  std::string name_;
  std::optional<std::size_t> start_of_utf8_;
  DecodedBytes decoded_;
  std::string_view unread_;
  std::int64_t line_ = 1;
};

TextDecoder::TextDecoder(Read read, std::string name)
    : state_(std::make_unique<State>(std::move(read), std::move(name))) {}

TextDecoder::~TextDecoder() = default;

std::size_t TextDecoder::read(std::span<char> buffer) {
  return state_->read(buffer);
}

std::optional<std::size_t> TextDecoder::start_of_utf8() const {
  return state_->start_of_utf8();
}

std::optional<char32_t> take_code_point(std::string_view& text) {
  rapidjson::MemoryStream bytes(text.data(), text.size());
  unsigned code = 0;
  const bool is_valid = rapidjson::UTF8<>::Decode(bytes, &code);
  text.remove_prefix(is_valid ? bytes.Tell() : 1);
  return is_valid ? std::optional<char32_t>(code) : std::nullopt;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take_code_point(text)) return false;
  }
  return true;
}

}  // namespace triga::io
