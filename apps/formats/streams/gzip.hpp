#pragma once

#include <string>
#include <string_view>

namespace triga::formats {

/// A whole gzip file, which lies in `buffer`. Such files may be joined end to end, so the pieces of a text
/// can be compressed side by side.
std::string_view gzip(std::string_view text, std::string& buffer);

}  // namespace triga::formats
