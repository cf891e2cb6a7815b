#include "apps/formats/numpy/npz_reader.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <zip.h>

#include <algorithm>

#include "apps/formats/numpy/npy_header.hpp"
#include "apps/formats/streams/byte_stream.hpp"
#include "apps/formats/streams/file_kind.hpp"
#include "apps/formats/streams/zip_member.hpp"
#include "apps/formats/text/text.hpp"
#include "runtime/error.hpp"

namespace triga::formats {
namespace {

void verify(ByteSource& member) {
  char last = 0;
  member.read_at(member.size() - 1, {&last, 1});
}

}  // namespace

NpzReader::NpzReader(const std::filesystem::path& path) : file_name_(path.string()) {
  // Only the end of an archive tells its size, so at least its start is checked before it is unpacked.
  if (is_compressed(io::File::open(path)) && kind_of(read_start(path, magic_bytes)) != FileKind::zip)
    fail("is not an .npz archive");
  const io::File file = open_unpacked(path);
  bytes_ = file.size();
  const int descriptor = ::dup(file.descriptor());  // libzip takes this one over, if it succeeds.
  zip_t* const archive = zip_fdopen(descriptor, 0, nullptr);
  if (archive == nullptr) {
    ::close(descriptor);
    fail("is cut off, corrupt, or not an .npz archive");
  }
  archive_.reset(archive, zip_discard);

  constexpr std::string_view extension = ".npy";
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
    const char* const stored_name = zip_get_name(archive, index, 0);
    std::string_view name = stored_name == nullptr ? "" : stored_name;
    if (name.ends_with(extension)) name.remove_suffix(extension.size());
    index_of_name_.emplace(names_.emplace_back(name), index);
  }
}

bool NpzReader::contains(std::string_view name) const {
  return index_of_name_.contains(name);
}

NumberArray NpzReader::array(std::string_view name) const {
  const auto member = open_member(name);
  NumberArray array = open_npy(member);
  // A damaged header may describe less than there is, and then no reader would come to the checksum.
  if (array.end_offset() < member->size()) verify(*member);
  return array;
}

std::string NpzReader::word(std::string_view name) const {
  constexpr std::int64_t max_bytes = 256;
  const auto member = open_member(name);
  const std::int64_t offset = read_npy_header(*member).data_offset;
  std::string text(std::min(member->size() - offset, max_bytes), '\0');
  member->read_at(offset, text);
  if (offset + std::ssize(text) < member->size()) verify(*member);
  std::erase(text, '\0');  // Leaves ASCII of both byte and unicode strings.
  return text;
}

void NpzReader::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", file_name_, cause));
}

std::shared_ptr<ByteSource> NpzReader::open_member(std::string_view name) const {
  const auto found = index_of_name_.find(name);
  if (found == index_of_name_.end()) {
    fail(fmt::format("has no array {}; it holds {}", quote(name),
                     names_.empty() ? "none" : quote_list(names_)));
  }
  return open_zip_member(archive_, bytes_, found->second, fmt::format("{}: array {}", file_name_, name));
}

}  // namespace triga::formats
