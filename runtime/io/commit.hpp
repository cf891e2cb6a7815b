#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

/// Write, then rename: how every file and folder that Triga writes gets its name.
namespace triga::io {

/// The message for that failure.
std::string cannot_write(const std::filesystem::path& name, std::string_view cause);

/// Unlike `canonical`, this follows a link whose target does not exist yet. It gives up on a loop.
std::filesystem::path follow_links(const std::filesystem::path& path);

/// The file that an output called `path` replaces, so that a link stays a link. Throws `InputError` if that
/// is no regular file, or may not be written.
std::filesystem::path target_of(const std::filesystem::path& path);

std::uint64_t random_token();

/// A hidden name in `folder`. Ranks that have the same token get the same name.
std::filesystem::path temporary_in(const std::filesystem::path& folder, std::uint64_t token = random_token());

/// Whether to wait for the disk. Only a cache can do without, if it notices a file that a power cut has
/// spoilt.
enum class Sync : bool { no, yes };

/// Renames a file or a folder to `target` in one step, and gives it the permissions of what was there. An
/// older folder ends up as `temporary`. The files within a folder must have been synced. Throws `Error` with
/// `name`.
void commit(const std::filesystem::path& temporary, const std::filesystem::path& target,
            const std::filesystem::path& name, Sync sync = Sync::yes);

/// A dangling symbolic link counts too.
bool is_there(const std::filesystem::path& path);

}  // namespace triga::io
