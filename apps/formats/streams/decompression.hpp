#pragma once

#include <memory>
#include <string>

#include "apps/formats/streams/byte_stream.hpp"

namespace triga::formats {

/// Both read concatenated archives as one, and put `name` in their errors.
std::unique_ptr<ByteStream> decompress_gzip(std::unique_ptr<ByteStream> packed, std::string name);
std::unique_ptr<ByteStream> decompress_xz(std::unique_ptr<ByteStream> packed, std::string name);

}  // namespace triga::formats
