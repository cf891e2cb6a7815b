#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace triga::io {

/// Turns the bytes of a text file into UTF-8 without a byte order mark. They may be UTF-8, UTF-16 or UTF-32.
/// UTF-8 is passed on unchecked, so a comment may be in any code page.
class TextDecoder {
 public:
  /// Returns the number of bytes read, which falls short only at the end.
  using Read = std::function<std::size_t(std::span<char>)>;

  /// Reads the first bytes at once. Messages call the file `name`.
  TextDecoder(Read read, std::string name);
  ~TextDecoder();
  TextDecoder(const TextDecoder&) = delete;
  TextDecoder& operator=(const TextDecoder&) = delete;

  /// As `Read`. Throws `InputError` with the line if the bytes are damaged.
  std::size_t read(std::span<char> buffer);
  /// Where the text starts if the bytes are UTF-8 already, so that they can be read in any order.
  [[nodiscard]] std::optional<std::size_t> start_of_utf8() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Unicode's mark for what could not be decoded.
inline constexpr char32_t replacement_character = 0xfffd;

/// Removes the first character from `text`, which must not be empty. If that is not UTF-8, it removes one
/// byte and returns nothing.
std::optional<char32_t> take_code_point(std::string_view& text);

bool is_utf8(std::string_view text);

}  // namespace triga::io
