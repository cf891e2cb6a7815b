#pragma once

#include <memory>
#include <string>

#include "apps/formats/streams/byte_stream.hpp"

namespace triga::formats {

/// The one file in a tar archive, which messages call `name`. At its end the rest of `archive` is read, so
/// that a checksum around it is verified; a second file is an `InputError` then.
std::unique_ptr<ByteStream> open_file_in_tar(std::unique_ptr<ByteStream> archive, std::string name);

}  // namespace triga::formats
