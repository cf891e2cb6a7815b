#pragma once

#include <filesystem>

namespace triga::mdp {

/// `explicit_lines` is the `.tra` of both PRISM and Storm.
enum class ModelFormat { explicit_lines, drn, cassandra, petsc, npz };

/// Goes by content, and by extension only where that says nothing. Throws `InputError` for anything else,
/// naming what the file is if it can.
ModelFormat detect_format(const std::filesystem::path& file);

}  // namespace triga::mdp
