#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "runtime/runtime.hpp"

/// In both, a folder stands for the files in it.
namespace triga::formats {

/// Collective. Each rank reads its inputs itself, so a host with other content under the same name would
/// spoil the answer unnoticed. Throws `InputError` for that, but not for a file that no rank has. Only
/// copies are read to be compared: a file that the hosts share is known by its inode, size and time.
void require_same_files(Ranks& ranks, const std::vector<std::filesystem::path>& paths);

/// Collective. A checksum of the content, of which each worker of each rank reads a part.
std::uint64_t checksum_of_files(Runtime& runtime, const std::filesystem::path& path);

}  // namespace triga::formats
