#pragma once

#include <filesystem>

#include "apps/formats/mesh/simplex_mesh.hpp"

namespace triga::formats {

/// Reads Gmsh's formats 2.2, 4.0 and 4.1, in text or binary, compressed or not. Nodes keep the file's order.
/// Those of no cell are dropped, with the elements on them. An element that is listed again, as format 2.2
/// does for each of its groups, counts once. Elements of higher order or of other shapes are split into
/// linear simplices on the same nodes. Throws `InputError` with the line or byte.
SimplexMesh read_gmsh(const std::filesystem::path& path);

}  // namespace triga::formats
