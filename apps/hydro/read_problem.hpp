#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "apps/hydro/problem.hpp"

/// These throw `InputError`, with the line if there is one. `zones` replaces those of the problem.
namespace triga::hydro {

Problem read_problem(const std::filesystem::path& path, std::optional<Index3> zones);
Problem parse_problem(std::string_view toml, const std::string& source, std::optional<Index3> zones);

/// Sedov, Sod or Noh. An axis with one zone gets two walls, which gives the problem of fewer dimensions.
Problem make_example(std::string_view name, std::optional<Index3> zones);

MeshMotion parse_mesh_motion(std::string_view name);
std::string_view name_of(MeshMotion motion);
/// Refuses counts below 1, and more zones than any machine holds.
void check_zones(const Index3& zones);

}  // namespace triga::hydro
