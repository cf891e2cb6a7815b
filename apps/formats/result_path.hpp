#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/io/output_file.hpp"
#include "runtime/ranks.hpp"

namespace triga::formats {

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

/// Returns the extension. Throws `InputError` with the path and `rule` unless it is among those `allowed`.
std::string require_extension(const std::filesystem::path& path,
                              std::initializer_list<std::string_view> allowed, std::string_view rule);

/// Collective. Only rank 0 gets a file, but every rank throws if that could not be written.
void open_on_first_rank(std::optional<io::OutputFile>& file, const std::filesystem::path& path, Ranks& ranks);

}  // namespace triga::formats
