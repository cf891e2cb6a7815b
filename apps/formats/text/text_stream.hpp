#pragma once

#include <filesystem>
#include <memory>

#include "apps/formats/streams/byte_stream.hpp"

namespace triga::formats {

/// Like `open_stream`, but drops a byte order mark and turns the UTF-16 that it may announce into UTF-8.
std::unique_ptr<ByteStream> open_text_stream(const std::filesystem::path& path);

}  // namespace triga::formats
