#pragma once

#include <cstdint>
#include <span>
#include <string>

/// The headers of a ZIP archive without compression. libzip must be given all the data by one thread, whereas
/// with these each member's place is known before any is written.
namespace triga::formats {

struct ZipEntry {
  std::string name;
  /// Of its local header.
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  std::uint32_t checksum = 0;
};

/// What comes before a member's data. Its length does not depend on the checksum.
std::string zip_local_header(const ZipEntry& entry);

/// What ends the archive, from `offset` on.
std::string zip_directory(std::span<const ZipEntry> entries, std::int64_t offset);

}  // namespace triga::formats
