#include "apps/formats/text/text_converter.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstdint>

#include "runtime/error.hpp"

namespace triga::formats {
namespace {

iconv_t open_converter(const char* from, const char* to) {
  iconv_t converter = iconv_open(to, from);
  if (std::bit_cast<std::intptr_t>(converter) == -1) {
    throw Error(fmt::format("this system's C library cannot convert {} text to {}", from, to));
  }
  return converter;
}

}  // namespace

TextConverter::TextConverter(const char* from, const char* to)
    : converter_(open_converter(from, to), iconv_close) {}

std::size_t TextConverter::convert(std::string_view& input, std::span<char> output) {
  if (input.empty()) return 0;
  // iconv only reads its input, but declares it mutable.
  char* next_input = const_cast<char*>(input.data());
  char* next_output = output.data();
  std::size_t input_left = input.size();
  std::size_t output_left = output.size();
  iconv(converter_.get(), &next_input, &input_left, &next_output, &output_left);
  input.remove_prefix(input.size() - input_left);
  return output.size() - output_left;
}

// glibc has WCHAR_T built in, whereas its UTF-32 is a module that small containers leave out.
static_assert(sizeof(wchar_t) == sizeof(char32_t));

CodePointDecoder::CodePointDecoder() : converter_("UTF-8", "WCHAR_T") {}

std::u32string_view CodePointDecoder::decode(std::string_view text) {
  code_points_.resize(text.size());
  std::size_t count = 0;
  while (!text.empty()) {
    const std::span room(reinterpret_cast<char*>(&code_points_[count]), text.size() * sizeof(char32_t));
    count += converter_.convert(text, room) / sizeof(char32_t);
    if (!text.empty()) {
      code_points_[count++] = static_cast<unsigned char>(text.front());
      text.remove_prefix(1);
    }
  }
  return {code_points_.data(), count};
}

}  // namespace triga::formats
