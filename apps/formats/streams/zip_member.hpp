#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "apps/formats/streams/byte_source.hpp"

struct zip;

namespace triga::formats {

/// One file of a ZIP archive of `archive_bytes`, which messages call `name`. Reading its last byte verifies
/// the checksum of all of it. A deflated member that is read backwards is first unpacked to a scratch file.
std::shared_ptr<ByteSource> open_zip_member(std::shared_ptr<zip> archive, std::int64_t archive_bytes,
                                            std::uint64_t index, std::string name);

}  // namespace triga::formats
