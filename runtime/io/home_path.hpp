#pragma once

#include <filesystem>

namespace triga::detail {

/// The folder that a `Home` tries first. Empty if the environment names none.
std::filesystem::path home_path();

}  // namespace triga::detail
