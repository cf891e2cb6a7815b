#include "apps/formats/numpy/npz_writer.hpp"

#include <fmt/core.h>
#include <zip.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <numeric>
#include <utility>

#include "apps/formats/numpy/npy_header.hpp"
#include "runtime/error.hpp"
#include "runtime/io/text_encoding.hpp"

namespace triga::formats {
namespace {

constexpr bool little_endian = std::endian::native == std::endian::little;

/// 1 January 1980, the earliest date that ZIP can hold, keeps the clock out of the file.
constexpr zip_uint16_t fixed_date = (1 << 5) | 1;

/// libzip only reads a fragment, but declares it mutable.
zip_buffer_fragment_t fragment(std::span<const std::byte> bytes) {
  return {reinterpret_cast<zip_uint8_t*>(const_cast<std::byte*>(bytes.data())), bytes.size()};
}

/// Feeds libzip an array's header, and then its pieces.
struct PieceSource {
  std::span<const std::byte> piece;
  std::function<std::span<const std::byte>()> next;
  std::int64_t size = 0;
  std::int64_t given = 0;
  /// An exception must not pass through libzip.
  std::exception_ptr failure;

  zip_int64_t read(void* data, std::size_t room) try {
    if (given == size) return 0;
    if (piece.empty()) piece = next();
    const std::size_t bytes = std::min(room, piece.size());
    std::memcpy(data, piece.data(), bytes);
    piece = piece.subspan(bytes);
    given += static_cast<std::int64_t>(bytes);
    return static_cast<zip_int64_t>(bytes);
  } catch (...) {
    failure = std::current_exception();
    return -1;
  }

  static zip_int64_t answer(void* self, void* data, zip_uint64_t room, zip_source_cmd_t command) {
    auto& source = *static_cast<PieceSource*>(self);
    if (command == ZIP_SOURCE_READ) return source.read(data, room);
    if (command == ZIP_SOURCE_SUPPORTS) return ZIP_SOURCE_SUPPORTS_READABLE;
    if (command == ZIP_SOURCE_ERROR) {
      const zip_error_t error{.zip_err = ZIP_ER_READ};
      return zip_error_to_data(&error, data, room);
    }
    if (command != ZIP_SOURCE_STAT) return 0;
    auto* const status = static_cast<zip_stat_t*>(data);
    zip_stat_init(status);
    status->valid = ZIP_STAT_SIZE;
    status->size = static_cast<zip_uint64_t>(source.size);
    return sizeof *status;
  }
};

zip_source_t* whole_source(zip_t* archive, const std::string& header, std::span<const std::byte> data) {
  const std::array fragments{fragment(std::as_bytes(std::span(header))), fragment(data)};
  return zip_source_buffer_fragment(archive, fragments.data(), data.empty() ? 1 : 2, 0);
}

bool add_stored(zip_t* archive, const std::string& name, zip_source_t* source) {
  if (source == nullptr) return false;
  const zip_int64_t index = zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_UTF_8);
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  return zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, fixed_date, 0) == 0;
}

std::u32string code_points(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) codes += io::take_code_point(text).value_or(io::replacement_character);
  return codes;
}

}  // namespace

void NpzWriter::add(std::string_view name, std::span<const double> values, std::vector<std::int64_t> shape) {
  add_member(name, "f8", std::as_bytes(values), values.size(), std::move(shape));
}

void NpzWriter::add(std::string_view name, std::span<const std::int32_t> values,
                    std::vector<std::int64_t> shape) {
  add_member(name, "i4", std::as_bytes(values), values.size(), std::move(shape));
}

void NpzWriter::add(std::string_view name, std::span<const std::int64_t> values,
                    std::vector<std::int64_t> shape) {
  add_member(name, "i8", std::as_bytes(values), values.size(), std::move(shape));
}

void NpzWriter::add(std::string_view name, std::span<const std::string_view> text) {
  std::size_t width = 1;
  for (const std::string_view item : text) width = std::max(width, code_points(item).size());
  std::vector<char32_t>& padded = converted_text_.emplace_back(width * text.size());
  for (std::size_t index = 0; index < text.size(); ++index) {
    std::ranges::copy(code_points(text[index]), &padded[index * width]);
  }
  add_member(name, fmt::format("U{}", width), std::as_bytes(std::span(padded)), text.size(), {});
}

void NpzWriter::add_pieces(std::string_view name, std::string_view type, std::span<const std::int64_t> shape,
                           std::int64_t bytes, std::function<std::span<const std::byte>()> next) {
  const std::string ordered_type = fmt::format("{}{}", little_endian ? '<' : '>', type);
  members_.push_back(
      {fmt::format("{}.npy", name), format_npy_header(ordered_type, shape), {}, std::move(next), bytes});
}

void NpzWriter::add_member(std::string_view name, std::string_view type, std::span<const std::byte> data,
                           std::size_t count, std::vector<std::int64_t> shape) {
  const auto length = static_cast<std::int64_t>(count);
  if (shape.empty()) shape = {length};
  if (std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()) != length) {
    throw Error(
        fmt::format("array {}: {} values do not fill the shape {}", name, count, format_shape(shape)));
  }
  const std::string ordered_type = fmt::format("{}{}", little_endian ? '<' : '>', type);
  members_.push_back({fmt::format("{}.npy", name), format_npy_header(ordered_type, shape), data});
}

void NpzWriter::finish() {
  const auto failure = [this](const char* cause) {
    return Error(fmt::format("{}: cannot write: {}", output_.path().string(), cause));
  };
  std::deque<PieceSource> streams;
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open(output_.temporary().c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
  if (!archive) throw failure("the archive cannot be created");
  for (const Member& member : members_) {
    if (member.next_piece) {
      streams.push_back({std::as_bytes(std::span(member.header)), member.next_piece,
                         std::ssize(member.header) + member.piece_bytes});
    }
    zip_source_t* source = member.next_piece
                               ? zip_source_function(archive.get(), PieceSource::answer, &streams.back())
                               : whole_source(archive.get(), member.header, member.data);
    if (!add_stored(archive.get(), member.file_name, source)) {
      throw failure(zip_strerror(archive.get()));
    }
  }
  // Closing does the writing, and frees the archive only if it succeeds.
  zip_t* closing = archive.release();
  if (zip_close(closing) != 0) {
    archive.reset(closing);
    for (const PieceSource& stream : streams) {
      if (stream.failure) std::rethrow_exception(stream.failure);
    }
    throw failure(zip_strerror(closing));
  }
  output_.commit();
}

}  // namespace triga::formats
