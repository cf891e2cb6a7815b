#include "apps/formats/numpy/npy_header.hpp"

#include <fmt/core.h>

#include <array>

#include "apps/formats/streams/file_kind.hpp"
#include "apps/formats/text/text.hpp"

namespace triga::formats {
namespace {

constexpr std::int64_t max_header_bytes = 1 << 16;
/// NumPy has the same limit.
constexpr std::size_t max_axes = 64;
constexpr std::size_t data_alignment = 64;

/// What follows `'key':` in the header's dictionary.
std::string_view value_of(std::string_view dictionary, std::string_view key, const ByteSource& source) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) source.fail(fmt::format("the array's header has no {}", key));
  return trim(dictionary.substr(colon + 1));
}

std::string parse_type(std::string_view value, const ByteSource& source) {
  if (value.starts_with('[')) source.fail("holds records; save each field as a plain array of numbers");
  const std::size_t end = value.find_first_of("'\"", 1);
  if (end == std::string_view::npos) source.fail("the array's header has a damaged type");
  const std::string_view type = value.substr(1, end - 1);
  if (type.find('O') != std::string_view::npos) {
    source.fail(
        "holds pickled Python objects, as when a list of SciPy matrices is saved; "
        "save one array of numbers, or a CSR matrix's indptr, indices and data");
  }
  return std::string(type);
}

std::vector<std::int64_t> parse_shape(std::string_view value, const ByteSource& source) {
  const std::size_t end = value.find(')');
  if (!value.starts_with('(') || end == std::string_view::npos) {
    source.fail("the array's header has a damaged shape");
  }
  std::vector<std::int64_t> shape;
  for (std::string_view rest = trim(value.substr(1, end - 1)); !rest.empty();) {
    std::string_view item = take_until(rest, ',');
    if (item.ends_with('L')) item.remove_suffix(1);  // Written by Python 2.
    const auto extent = parse_count(item);
    if (!extent) source.fail(fmt::format("the array's header has the extent {}", quote(item)));
    if (shape.size() == max_axes) source.fail(fmt::format("the array has more than {} axes", max_axes));
    shape.push_back(*extent);
  }
  return shape;
}

/// Writers other than NumPy also spell it as C or JSON would.
bool parse_order(std::string_view value, const ByteSource& source) {
  const std::string word = to_lower(trim(value.substr(0, value.find_first_of(",}"))));
  if (word == "true" || word == "1") return true;
  if (word == "false" || word == "0") return false;
  source.fail(fmt::format("the array's header has the fortran_order {}, not True or False", quote(word)));
}

}  // namespace

NpyHeader read_npy_header(ByteSource& source) {
  std::array<char, 8> start{};
  source.read_at(0, start);
  if (!std::string_view(start.data(), start.size()).starts_with(npy_magic))
    source.fail("is not a NumPy array");
  const int version = static_cast<unsigned char>(start[npy_magic.size()]);
  if (version < 1 || version > 3) source.fail(fmt::format("has the unknown .npy version {}", version));

  std::string length_bytes(version == 1 ? 2 : 4, '\0');
  source.read_at(start.size(), length_bytes);
  std::int64_t length = 0;
  for (auto byte = length_bytes.rbegin(); byte != length_bytes.rend(); ++byte) {
    length = length << 8 | static_cast<unsigned char>(*byte);
  }
  if (length > max_header_bytes) source.fail(fmt::format("the array's header claims {} bytes", length));

  const std::int64_t dictionary_offset = std::ssize(start) + std::ssize(length_bytes);
  std::string dictionary(length, '\0');
  source.read_at(dictionary_offset, dictionary);
  return {.type = parse_type(value_of(dictionary, "descr", source), source),
          .fortran_order = parse_order(value_of(dictionary, "fortran_order", source), source),
          .shape = parse_shape(value_of(dictionary, "shape", source), source),
          .data_offset = dictionary_offset + length};
}

std::string format_npy_header(std::string_view type, std::span<const std::int64_t> shape,
                              bool fortran_order) {
  std::string dictionary = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", type,
                                       fortran_order ? "True" : "False", format_shape(shape));
  const std::size_t unpadded = npy_magic.size() + 4 + dictionary.size() + 1;
  dictionary.append((data_alignment - unpadded % data_alignment) % data_alignment, ' ');
  dictionary += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(dictionary.size() & 0xff),
                                       static_cast<char>(dictionary.size() >> 8)};
  return std::string(npy_magic) + version_and_length + dictionary;
}

std::string format_shape(std::span<const std::int64_t> shape) {
  std::string text;
  for (const std::int64_t extent : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", extent);
  return fmt::format("({}{})", text, shape.size() == 1 ? "," : "");
}

}  // namespace triga::formats
