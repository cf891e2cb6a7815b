#include "apps/formats/numpy/stored_zip.hpp"

#include <algorithm>

namespace triga::formats {
namespace {

/// A field of 32 bits with this value says that the number is in a ZIP64 field.
constexpr std::int64_t zip64_mark = 0xffffffff;
constexpr int zip64_version = 45;

/// The lowest `bytes` of a number, the lowest first.
std::string zip_field(int bytes, std::int64_t number) {
  std::string field;
  for (int byte = 0; byte < bytes; ++byte) field += static_cast<char>(number >> 8 * byte);
  return field;
}

std::string zip64_extra(const ZipEntry& entry, bool with_offset) {
  std::string numbers;
  if (entry.bytes >= zip64_mark) numbers = zip_field(8, entry.bytes) + zip_field(8, entry.bytes);
  if (with_offset && entry.offset >= zip64_mark) numbers += zip_field(8, entry.offset);
  return numbers.empty() ? numbers : zip_field(2, 1) + zip_field(2, std::ssize(numbers)) + numbers;
}

/// Those that a local header and the directory have in common.
std::string shared_fields(const ZipEntry& entry, const std::string& extra) {
  constexpr int utf8_flag = 1 << 11;
  // 1 January 1980, the earliest date that ZIP can hold, keeps the clock out of the file.
  constexpr int fixed_date = (1 << 5) | 1;
  const bool is_ascii = std::ranges::all_of(entry.name, [](unsigned char letter) { return letter < 0x80; });
  const std::string size = zip_field(4, std::min(entry.bytes, zip64_mark));
  const std::string method_and_time = zip_field(4, 0);
  return zip_field(2, std::max(entry.bytes, entry.offset) >= zip64_mark ? zip64_version : 10) +
         zip_field(2, is_ascii ? 0 : utf8_flag) + method_and_time + zip_field(2, fixed_date) +
         zip_field(4, entry.checksum) + size + size + zip_field(2, std::ssize(entry.name)) +
         zip_field(2, std::ssize(extra));
}

std::string directory_entry(const ZipEntry& entry) {
  constexpr int made_on_unix = 0x033f;
  constexpr std::int64_t regular_file = std::int64_t{0100666} << 16;
  const std::string extra = zip64_extra(entry, /*with_offset=*/true);
  const std::string comment_disk_and_text_flag = zip_field(6, 0);
  return "PK\1\2" + zip_field(2, made_on_unix) + shared_fields(entry, extra) + comment_disk_and_text_flag +
         zip_field(4, regular_file) + zip_field(4, std::min(entry.offset, zip64_mark)) + entry.name + extra;
}

}  // namespace

std::string zip_local_header(const ZipEntry& entry) {
  const std::string extra = zip64_extra(entry, /*with_offset=*/false);
  return "PK\3\4" + shared_fields(entry, extra) + entry.name + extra;
}

std::string zip_directory(std::span<const ZipEntry> entries, std::int64_t offset) {
  constexpr std::int64_t most_entries = 0xffff;
  std::string text;
  for (const ZipEntry& entry : entries) text += directory_entry(entry);
  const std::int64_t bytes = std::ssize(text);
  const std::int64_t count = std::ssize(entries);
  if (std::max(offset, bytes) >= zip64_mark || count >= most_entries) {
    const std::string record = zip_field(2, zip64_version) + zip_field(2, zip64_version) + zip_field(8, 0) +
                               zip_field(8, count) + zip_field(8, count) + zip_field(8, bytes) +
                               zip_field(8, offset);
    text += "PK\6\6" + zip_field(8, std::ssize(record)) + record;
    text += "PK\6\7" + zip_field(4, 0) + zip_field(8, offset + bytes) + zip_field(4, 1);
  }
  const std::string short_count = zip_field(2, std::min(count, most_entries));
  return text + "PK\5\6" + zip_field(4, 0) + short_count + short_count +
         zip_field(4, std::min(bytes, zip64_mark)) + zip_field(4, std::min(offset, zip64_mark)) +
         zip_field(2, 0);
}

}  // namespace triga::formats
