#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace triga::mdp {

/// The extension before any `.gz` or `.xz`, in lower case: `.tra` for `Robot.TRA.gz`.
std::string plain_extension(const std::filesystem::path& file);

/// The file's name up to `plain_extension`: `Robot` for `Robot.TRA.gz`.
std::string plain_stem(const std::filesystem::path& file);

/// The files beside `model` whose names start with its stem. They are sorted, so a plain file comes before
/// its compressed copy.
std::vector<std::filesystem::path> files_sharing_stem(const std::filesystem::path& model);

/// The file with `model`'s stem and this lower-case `extension`, in any case and compressed or not.
std::optional<std::filesystem::path> find_companion(const std::filesystem::path& model,
                                                    std::string_view extension);

}  // namespace triga::mdp
