#pragma once

#include <filesystem>

namespace triga::detail {

/// The folder that a `CacheDirectory` tries first. Empty if the environment names none.
std::filesystem::path cache_path();

/// Makes the folder if need be. False if it may not be written, or its disk or quota is full.
bool takes_data(const std::filesystem::path& folder);

}  // namespace triga::detail
