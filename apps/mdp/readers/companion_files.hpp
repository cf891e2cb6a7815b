#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/mdp/model_sink.hpp"

namespace triga::mdp {

using Paths = std::vector<std::filesystem::path>;

enum class Companion : std::uint8_t { labels, rewards, states };

/// The extension before those that compression or an editor adds, in lower case: `.tra` for
/// `Robot.TRA.txt.gz`.
std::string plain_extension(const std::filesystem::path& file);

/// The file's name up to `plain_extension`: `Robot` for `Robot.TRA.txt.gz`.
std::string plain_stem(const std::filesystem::path& file);

/// The files beside `model` whose names start with its stem, in any case. They are sorted, so a plain file
/// comes before its compressed copy.
Paths files_sharing_stem(const std::filesystem::path& model);

/// Those of them that may hold `kind` for it, however they are spelt, as `m_time.srew` and `m.lab.old` may
/// for `m.tra`. Another model's are left out.
Paths companions_of(const std::filesystem::path& model, Companion kind);

/// Those of `files` with `model`'s very stem and this lower-case `plain_extension`.
Paths with_extension(Paths files, const std::filesystem::path& model, std::string_view extension);

/// The first of `files`, if there is one. Throws `InputError` unless all hold the same lines, naming two that
/// differ and the `flag`, if any, that takes each, followed by `rest`.
std::optional<std::filesystem::path> one_of_equal_files(const Paths& files, std::string_view flag,
                                                        const std::string& rest = "");

/// Names in a note those of `files` that are not among the `used`.
void note_unused(const Paths& files, const Paths& used, ModelInfo& info);

}  // namespace triga::mdp
