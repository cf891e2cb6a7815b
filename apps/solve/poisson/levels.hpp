#pragma once

#include <optional>
#include <vector>

#include "apps/solve/poisson/mesh.hpp"

namespace triga::solve::poisson {

/// Each node's distance from one end of the mesh. Its parts follow one another.
std::vector<Index> find_levels(const Mesh& mesh);

/// The first node that no chain of cells or periodic links joins to any of `seeds`.
std::optional<Index> find_unreached_node(const Mesh& mesh, std::vector<Index> seeds);

}  // namespace triga::solve::poisson
