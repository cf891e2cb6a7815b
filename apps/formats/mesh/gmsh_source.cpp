#include "apps/formats/mesh/gmsh_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <utility>

#include "apps/formats/text/line_reader.hpp"
#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::formats {
namespace {

class TextSource final : public GmshSource {
 public:
  explicit TextSource(const std::filesystem::path& path) : lines_(path) {}

  [[nodiscard]] bool is_binary() const override { return false; }

  std::optional<std::string_view> line() override {
    end_record();
    return lines_.next() ? std::optional(lines_.line()) : std::nullopt;
  }

  void start_numbers(int /*size_bytes*/) override {}

  std::int32_t integer(std::string_view what) override {
    const std::string_view text = word();
    const bool is_negative = text.starts_with('-');
    const auto magnitude = parse_count(text.substr(is_negative ? 1 : 0));
    if (!magnitude || !std::in_range<std::int32_t>(*magnitude)) lines_.fail_expecting(what, text);
    return static_cast<std::int32_t>(is_negative ? -*magnitude : *magnitude);
  }

  std::int64_t size(std::string_view what) override { return lines_.count(word(), what); }
  std::int64_t signed_size(std::string_view what) override { return integer(what); }
  double real(std::string_view what) override { return lines_.number(word(), what); }
  void end_record() override { lines_.expect_end(rest_); }
  [[noreturn]] void fail(std::string_view cause) const override { lines_.fail(cause); }

 private:
  std::string_view word() {
    if (rest_.empty() && lines_.next()) rest_ = lines_.line();
    return take_word(rest_);
  }

  LineReader lines_;
  std::string_view rest_;
};

class BinarySource final : public GmshSource {
 public:
  explicit BinarySource(const std::filesystem::path& path)
      : name_(path.string()), stream_(open_stream(path)) {}

  [[nodiscard]] bool is_binary() const override { return true; }

  std::optional<std::string_view> line() override {
    // Only the bytes of a section that is being skipped make a longer line.
    constexpr std::size_t longest = 4096;
    line_.clear();
    item_offset_ = offset_;
    while (const auto byte = next_byte()) {
      if (line_.empty() && is_blank(*byte)) continue;
      if (*byte == '\n') break;
      if (line_.size() < longest) line_ += *byte;
    }
    return line_.empty() ? std::nullopt : std::optional(trim(line_));
  }

  void start_numbers(int size_bytes) override {
    size_bytes_ = size_bytes;
    const std::int32_t one = integer("the number 1");
    if (one != 1 && one != 1 << 24) fail("expected the number 1 in binary; was the file copied as text?");
    is_swapped_ = one != 1;
  }

  std::int32_t integer(std::string_view what) override { return number<std::int32_t>(what); }

  std::int64_t size(std::string_view what) override {
    const std::int64_t value = size_bytes_ == 4 ? number<std::uint32_t>(what) : number<std::int64_t>(what);
    if (value < 0) fail(fmt::format("expected {}, found {}", what, value));
    return value;
  }

  std::int64_t signed_size(std::string_view what) override {
    return size_bytes_ == 4 ? integer(what) : number<std::int64_t>(what);
  }

  double real(std::string_view what) override { return number<double>(what); }
  void end_record() override {}

  [[noreturn]] void fail(std::string_view cause) const override {
    throw InputError(fmt::format("{}: byte {}: {}", name_, item_offset_, cause));
  }

 private:
  std::optional<char> next_byte() {
    if (unread_.empty()) unread_ = std::string_view(buffer_.data(), stream_->read(buffer_));
    if (unread_.empty()) return std::nullopt;
    const char byte = unread_.front();
    unread_.remove_prefix(1);
    ++offset_;
    return byte;
  }

  template <typename Number>
  Number number(std::string_view what) {
    item_offset_ = offset_;
    std::array<char, sizeof(Number)> bytes{};
    for (char& place : bytes) {
      const auto byte = next_byte();
      if (!byte) fail(fmt::format("expected {}, found the end of the file", what));
      place = *byte;
    }
    if (is_swapped_) std::ranges::reverse(bytes);
    return std::bit_cast<Number>(bytes);
  }

  std::string name_;
  std::unique_ptr<ByteStream> stream_;
  std::array<char, 1 << 16> buffer_{};
  std::string_view unread_;
  std::string line_;
  std::int64_t offset_ = 0;
  std::int64_t item_offset_ = 0;
  int size_bytes_ = 8;
  bool is_swapped_ = false;
};

}  // namespace

std::string_view GmshSource::required_line(std::string_view what) {
  const auto text = line();
  if (!text) fail(fmt::format("expected {}, found the end of the file", what));
  return *text;
}

std::int32_t GmshSource::count_in(std::string_view word, std::string_view what) const {
  const auto count = parse_count(word);
  if (!count || !std::in_range<std::int32_t>(*count))
    fail(fmt::format("expected {}, found {}", what, quote(word)));
  return static_cast<std::int32_t>(*count);
}

std::int64_t GmshSource::tag(std::string_view what) {
  return version != GmshVersion::v4_1 && is_binary() ? integer(what) : size(what);
}

int GmshSource::unsigned_tag() {
  return static_cast<int>(std::abs(std::int64_t{integer("a tag")}));
}

std::unique_ptr<GmshSource> open_gmsh_source(const std::filesystem::path& path) {
  const std::string start = read_start(path, 4096);
  std::string_view rest = std::string_view(start).substr(std::min(start.find("$MeshFormat"), start.size()));
  take_word(rest);
  take_word(rest);
  if (take_word(rest) == "1") return std::make_unique<BinarySource>(path);
  return std::make_unique<TextSource>(path);
}

}  // namespace triga::formats
