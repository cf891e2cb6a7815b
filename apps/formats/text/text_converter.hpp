#pragma once

#include <iconv.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace triga::formats {

/// Changes the encoding of text, by iconv.
class TextConverter {
 public:
  TextConverter(const char* from, const char* to);

  /// Converts as much as is valid and fits, drops that from the front of `input`, and returns the bytes
  /// written.
  std::size_t convert(std::string_view& input, std::span<char> output);

 private:
  std::unique_ptr<std::remove_pointer_t<iconv_t>, int (*)(iconv_t)> converter_;
};

/// Splits UTF-8 into code points. A byte that is not UTF-8 counts as Latin-1.
class CodePointDecoder {
 public:
  CodePointDecoder();

  /// The result lasts until the next call.
  std::u32string_view decode(std::string_view text);

 private:
  TextConverter converter_;
  std::u32string code_points_;
};

}  // namespace triga::formats
