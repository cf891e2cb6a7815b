#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>

namespace triga::detail {

/// Takes UTF-8, with or without a byte order mark, and ASCII saved as UTF-16; comments are skipped. Throws
/// `InputError`, also if the file has over `most_mib` or is nested more than 16 deep.
nlohmann::json read_json(const std::filesystem::path& path, int most_mib = 64);

}  // namespace triga::detail
