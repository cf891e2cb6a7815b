#include "apps/formats/numpy/npz_writer.hpp"

#include <fmt/core.h>
#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>
#include <utility>

#include "apps/formats/numpy/npy_header.hpp"
#include "runtime/error.hpp"
#include "runtime/io/text_encoding.hpp"

namespace triga::formats {
namespace {

template <class Visit>
void for_each_code_point(std::string_view text, Visit visit) {
  while (!text.empty()) {
    if (const auto letter = static_cast<unsigned char>(text.front()); letter < 0x80) {
      text.remove_prefix(1);
      visit(letter);
    } else {
      visit(io::take_code_point(text).value_or(io::replacement_character));
    }
  }
}

}  // namespace

std::size_t count_code_points(std::string_view text) {
  std::size_t count = 0;
  for_each_code_point(text, [&](char32_t /*code*/) { ++count; });
  return count;
}

void NpzWriter::add(std::string_view name, std::span<const double> values, std::vector<std::int64_t> shape) {
  add_values(name, "f8", std::as_bytes(values), values.size(), std::move(shape));
}

void NpzWriter::add(std::string_view name, std::span<const std::int64_t> values,
                    std::vector<std::int64_t> shape) {
  add_values(name, "i8", std::as_bytes(values), values.size(), std::move(shape));
}

void NpzWriter::add_text(std::string_view name, std::int64_t count, std::size_t width,
                         std::function<std::string_view(std::int64_t)> text_at,
                         std::function<Box(int)> share_of) {
  width = std::max<std::size_t>(width, 1);
  const auto padded = [width, text_at = std::move(text_at)](const Box& box) {
    std::vector<char32_t> codes(width * static_cast<std::size_t>(box.size()));
    for (std::int64_t index = 0; index < box.size(); ++index) {
      for_each_code_point(text_at(box[0].begin + index),
                          [next = &codes[index * width]](char32_t code) mutable { *next++ = code; });
    }
    return codes;
  };
  DistributedArray array =
      array_of_function({count, 1, 1}, static_cast<std::int64_t>(width * sizeof(char32_t)), padded);
  array.share_of = std::move(share_of);
  add(name, std::move(array), fmt::format("U{}", width), std::array{count});
}

void NpzWriter::add(std::string_view name, DistributedArray array, std::string_view type,
                    std::span<const std::int64_t> shape) {
  const std::int64_t bytes = array.bytes();
  add_member(name, type, shape, bytes);
  members_.back().is_distributed = true;
  distributed_.push_back({std::move(array), end_ - bytes});
}

void NpzWriter::add_values(std::string_view name, std::string_view type, std::span<const std::byte> data,
                           std::size_t count, std::vector<std::int64_t> shape) {
  const auto length = static_cast<std::int64_t>(count);
  if (shape.empty()) shape = {length};
  if (std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()) != length) {
    throw Error(
        fmt::format("array {}: {} values do not fill the shape {}", name, count, format_shape(shape)));
  }
  add_member(name, type, shape, std::ssize(data));
  members_.back().data = data;
}

void NpzWriter::add_member(std::string_view name, std::string_view type, std::span<const std::int64_t> shape,
                           std::int64_t bytes) {
  std::string file_name = fmt::format("{}.npy", name);
  if (std::ranges::count(entries_, file_name, &ZipEntry::name) > 0)
    throw Error(fmt::format("an .npz file cannot hold two arrays named {}", name));
  const char order = std::endian::native == std::endian::little ? '<' : '>';
  members_.push_back({format_npy_header(fmt::format("{}{}", order, type), shape)});
  entries_.push_back({std::move(file_name), end_, std::ssize(members_.back().header) + bytes});
  end_ += std::ssize(zip_local_header(entries_.back())) + entries_.back().bytes;
}

void NpzWriter::write_rest(const io::File& file, std::span<const std::uint32_t> checksums) {
  auto next = checksums.begin();
  for (std::size_t index = 0; index < members_.size(); ++index) {
    const auto& [header, data, is_distributed] = members_[index];
    ZipEntry& entry = entries_[index];
    const std::uint32_t of_data = is_distributed ? *next++ : libdeflate_crc32(0, data.data(), data.size());
    entry.checksum = static_cast<std::uint32_t>(crc32_combine(
        libdeflate_crc32(0, header.data(), header.size()), of_data, entry.bytes - std::ssize(header)));
    const std::string headers = zip_local_header(entry) + header;
    file.write_at(entry.offset, headers);
    file.write_at(entry.offset + std::ssize(headers),
                  {reinterpret_cast<const char*>(data.data()), data.size()});
  }
  file.write_at(end_, zip_directory(entries_, end_));
}

void NpzWriter::write(Runtime& runtime, std::optional<io::OutputFile>& output) {
  runtime.ranks().together([&] {
    std::optional<io::File> file;
    if (output) file = io::File::create(output->temporary(), output->path().string());
    const std::vector<std::uint32_t> checksums = write_arrays(runtime, output, distributed_);
    if (!output) return;
    write_rest(*file, checksums);
    output->commit();
  });
}

}  // namespace triga::formats
