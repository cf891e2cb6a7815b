#include "apps/formats/streams/file_kind.hpp"

#include <algorithm>

namespace triga::formats {

FileKind kind_of(std::string_view start) {
  using namespace std::string_view_literals;
  const auto has_at = [&](std::size_t offset, std::string_view magic) {
    return start.substr(std::min(offset, start.size())).starts_with(magic);
  };
  if (has_at(0, "\x1f\x8b")) return FileKind::gzip;
  if (has_at(0, "\xfd\x37zXZ\0"sv)) return FileKind::xz;
  if (has_at(0, "BZh") && has_at(4, "1AY&SY")) return FileKind::bzip2;
  if (has_at(0, "\x28\xb5\x2f\xfd")) return FileKind::zstd;
  if (has_at(0, "PK\3\4") || has_at(0, "PK\5\6")) return FileKind::zip;
  if (has_at(0, npy_magic)) return FileKind::npy;
  // A tar archive starts with the name of a file, which may start like MATLAB's header.
  if (has_at(257, "ustar\0"sv) || has_at(257, "ustar  \0"sv)) return FileKind::tar;
  if (has_at(0, "MATLAB")) return FileKind::matlab;
  if (has_at(0, "\x89HDF")) return FileKind::hdf5;
  return FileKind::other;
}

}  // namespace triga::formats
