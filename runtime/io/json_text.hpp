#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>

namespace triga::detail {

/// Takes what `io::TextDecoder` does; comments are skipped. Throws
/// `InputError`, also if the file has over `most_mib` or is nested more than 16 deep.
nlohmann::json read_json(const std::filesystem::path& path, int most_mib = 64);

}  // namespace triga::detail
