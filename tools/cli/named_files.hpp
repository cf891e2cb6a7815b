#pragma once

#include <filesystem>
#include <string>
#include <vector>

// What the command line adds to the file layer's knowledge of a run's files.

namespace triga::cli {

/// Throws `InputError` if `output`, which one of `words` names, is also named by another. A user's program
/// may read and write its files without the file layer.
void require_named_once(const std::filesystem::path& output, const std::vector<std::string>& words);

/// The setting of the environment that tells a process that it is one of several runs of a comparison, and
/// which files that writes.
std::string comparison_setting(const std::vector<std::string>& outputs);

/// Passes such a setting on to the file layer, if this process has one.
void note_comparison();

}  // namespace triga::cli
