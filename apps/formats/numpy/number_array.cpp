#include "apps/formats/numpy/number_array.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "apps/formats/numpy/npy_header.hpp"
#include "apps/formats/streams/byte_stream.hpp"
#include "apps/formats/text/text.hpp"

namespace triga::formats {
namespace {

using Kind = NumberType::Kind;

/// Small enough to stay in cache between reading and converting.
constexpr std::size_t chunk_bytes = 1 << 17;

/// IEEE 754 binary16.
struct Half {
  std::uint16_t bits;
};

double widen(Half half) {
  const int exponent = (half.bits >> 10) & 0x1f;
  const int fraction = half.bits & 0x3ff;
  double magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 0x400, exponent - 25);
  if (exponent == 0x1f) magnitude = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  return (half.bits & 0x8000) != 0 ? -magnitude : magnitude;
}

template <typename Number>
Number widen(Number number) {
  return number;
}

template <typename Target, typename Number>
bool fits(Number number) {
  if constexpr (std::is_floating_point_v<Target>) {
    return true;
  } else if constexpr (std::is_integral_v<Number>) {
    return std::in_range<Target>(number);
  } else {
    constexpr auto lowest = static_cast<Number>(std::numeric_limits<Target>::min());
    return number >= lowest && number < -lowest && number == std::floor(number);
  }
}

/// Calls `action` with a value of the C++ type that `type` describes.
template <typename Action>
void with_stored_type(NumberType type, Action action) {
  if (type.kind == Kind::floating) {
    if (type.bytes == 2) return action(Half{});
    if (type.bytes == 4) return action(float{});
    if (type.bytes == 8) return action(double{});
    return action(0.0L);
  }
  const bool is_signed = type.kind == Kind::signed_integer;
  if (type.bytes == 1) return is_signed ? action(std::int8_t{}) : action(std::uint8_t{});
  if (type.bytes == 2) return is_signed ? action(std::int16_t{}) : action(std::uint16_t{});
  if (type.bytes == 4) return is_signed ? action(std::int32_t{}) : action(std::uint32_t{});
  return is_signed ? action(std::int64_t{}) : action(std::uint64_t{});
}

template <typename Word>
void swap_words(std::span<char> bytes, Word (*swap)(Word)) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Word)) {
    Word word{};
    std::memcpy(&word, &bytes[at], sizeof word);
    word = swap(word);
    std::memcpy(&bytes[at], &word, sizeof word);
  }
}

void make_native(NumberType type, std::span<char> bytes) {
  if (type.order == std::endian::native) return;
  if (type.bytes == 4)
    return swap_words(
        bytes, +[](std::uint32_t word) { return __builtin_bswap32(word); });
  if (type.bytes == 8)
    return swap_words(
        bytes, +[](std::uint64_t word) { return __builtin_bswap64(word); });
  for (std::size_t at = 0; at < bytes.size(); at += type.bytes)
    std::ranges::reverse(bytes.subspan(at, type.bytes));
}

template <typename Stored, typename Target>
void convert(const char* bytes, std::span<Target> values, const NumberArray& array, std::int64_t first) {
  for (std::size_t index = 0; index < values.size(); ++index) {
    Stored stored{};
    std::memcpy(&stored, bytes + index * sizeof stored, sizeof stored);
    const auto number = widen(stored);
    if (!fits<Target>(number)) {
      array.fail(fmt::format("element {} is {}, which is not a valid index", first + index,
                             static_cast<double>(number)));
    }
    values[index] = static_cast<Target>(+number);
  }
}

NumberType type_in(const NpyHeader& header, const ByteSource& source) {
  if (const auto type = parse_number_type(header.type)) return *type;
  source.fail(fmt::format("has the type {}, not a type of real numbers", quote(header.type)));
}

}  // namespace

std::optional<NumberType> parse_number_type(std::string_view spelling) {
  NumberType type;
  if (spelling.starts_with('<')) type.order = std::endian::little;
  if (spelling.starts_with('>')) type.order = std::endian::big;
  if (spelling.find_first_of("<>|=") == 0) spelling.remove_prefix(1);
  if (spelling.empty()) return std::nullopt;
  const char kind = spelling.front();
  const std::int64_t bytes = parse_count(spelling.substr(1)).value_or(0);
  const bool is_word = bytes == 2 || bytes == 4 || bytes == 8;
  if (kind == 'b' && bytes == 1) {
    type.kind = Kind::boolean;
  } else if ((kind == 'i' || kind == 'u') && (bytes == 1 || is_word)) {
    type.kind = kind == 'i' ? Kind::signed_integer : Kind::unsigned_integer;
  } else if (kind != 'f' || (!is_word && bytes != sizeof(long double))) {
    return std::nullopt;
  }
  type.bytes = static_cast<int>(bytes);
  return type;
}

NumberArray::NumberArray(std::shared_ptr<ByteSource> source, std::int64_t offset, NumberType type,
                         std::vector<std::int64_t> shape, bool fortran_order)
    : source_(std::move(source)),
      offset_(offset),
      type_(type),
      shape_(std::move(shape)),
      fortran_order_(fortran_order) {
  const std::int64_t room = (source_->size() - offset_) / type_.bytes;
  bool overflows = false;
  for (const std::int64_t extent : shape_) overflows |= __builtin_mul_overflow(size_, extent, &size_);
  // An empty array needs no data to claim any length along its other axes.
  if (size_ == 0 && !overflows && std::ranges::max(shape_) > std::numeric_limits<std::int32_t>::max())
    fail(fmt::format("has the shape {}; an empty array's axes must be shorter than 2^31",
                     format_shape(shape_)));
  if (overflows || size_ > room) {
    fail(fmt::format("is cut off, or its header is wrong: the shape is {}, but there is data for {} numbers",
                     format_shape(shape_), room));
  }
}

NumberArray NumberArray::reshaped(std::vector<std::int64_t> shape) const {
  return {source_, offset_, type_, std::move(shape), fortran_order_};
}

template <typename Target>
void NumberArray::read_as(std::int64_t first, std::span<Target> values) {
  const auto read_native = [this](std::int64_t element, std::span<char> bytes) {
    source_->read_at(offset_ + element * type_.bytes, bytes);
    make_native(type_, bytes);
  };
  with_stored_type(type_, [&]<typename Stored>(Stored) {
    if constexpr (std::is_same_v<Stored, Target>) {
      read_native(first, {reinterpret_cast<char*>(values.data()), values.size_bytes()});
    } else {
      stored_.resize(chunk_bytes);
      while (!values.empty()) {
        const std::span chunk = values.first(std::min(values.size(), chunk_bytes / sizeof(Stored)));
        read_native(first, {stored_.data(), chunk.size() * sizeof(Stored)});
        convert<Stored>(stored_.data(), chunk, *this, first);
        first += std::ssize(chunk);
        values = values.subspan(chunk.size());
      }
    }
  });
}

void NumberArray::read(std::int64_t first, std::span<double> values) {
  read_as(first, values);
}

void NumberArray::read(std::int64_t first, std::span<std::int64_t> values) {
  read_as(first, values);
}

void NumberArray::read(std::int64_t first, std::span<std::int32_t> values) {
  read_as(first, values);
}

NumberArray open_npy(std::shared_ptr<ByteSource> source) {
  NpyHeader header = read_npy_header(*source);
  const NumberType type = type_in(header, *source);
  return {std::move(source), header.data_offset, type, std::move(header.shape), header.fortran_order};
}

std::shared_ptr<ByteSource> open_npy_file(const std::filesystem::path& path) {
  constexpr std::size_t beyond_any_header = 1 << 17;
  if (io::File file = io::File::open(path); !is_compressed(file)) return make_byte_source(std::move(file));
  const auto start = make_byte_source(path.string(), read_start(path, beyond_any_header));
  const NpyHeader header = read_npy_header(*start);
  double bytes = type_in(header, *start).bytes;
  for (const std::int64_t extent : header.shape) bytes *= static_cast<double>(extent);
  return make_byte_source(open_unpacked(path, static_cast<double>(header.data_offset) + bytes));
}

}  // namespace triga::formats
