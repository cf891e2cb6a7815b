#pragma once

#include <vector>

#include "apps/formats/mesh/gmsh_builder.hpp"
#include "apps/formats/mesh/gmsh_source.hpp"

namespace triga::formats {

/// The content of `$Periodic`. A node that the builder lacks becomes -1: Gmsh also links those that it does
/// not save.
std::vector<PeriodicLink> read_periodic_links(GmshSource& source, const MeshBuilder& builder);

}  // namespace triga::formats
