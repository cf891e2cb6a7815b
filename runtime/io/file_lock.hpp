#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "runtime/io/file.hpp"

namespace triga::io {

/// Opens a file, which is made if need be, and keeps other such callers out until it is closed. Its holder
/// may rename or delete it. Where the file system has no locks, nobody is kept out.
///
/// Returns nothing if another still has it after `patience_seconds`, or once the run is asked to stop. Throws
/// `Error` with `name` if it cannot be opened.
std::optional<File> open_locked(const std::filesystem::path& path, double patience_seconds,
                                const std::string& name);

}  // namespace triga::io
