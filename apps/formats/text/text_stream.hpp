#pragma once

#include <filesystem>
#include <memory>

#include "apps/formats/streams/byte_stream.hpp"

namespace triga::formats {

/// Like `open_stream`, but through `io::TextDecoder`.
std::unique_ptr<ByteStream> open_text_stream(const std::filesystem::path& path);

}  // namespace triga::formats
