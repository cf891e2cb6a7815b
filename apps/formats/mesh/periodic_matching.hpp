#pragma once

#include <map>
#include <utility>

#include "apps/formats/mesh/simplex_mesh.hpp"

namespace triga::formats {

/// The nodes inside each entity, by its dimension and tag.
using EntityNodes = std::map<std::pair<int, int>, std::vector<std::int32_t>>;

/// Gmsh gives the link of a transfinite entity its transform, but no nodes. This pairs them by their places.
/// A link stays empty unless every node inside its entity has a master.
void match_unlisted_nodes(SimplexMesh& mesh, const EntityNodes& inner_nodes);

}  // namespace triga::formats
