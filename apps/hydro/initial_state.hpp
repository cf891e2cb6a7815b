#pragma once

#include "apps/hydro/mesh.hpp"
#include "runtime/grid_field.hpp"

namespace triga::hydro {

/// Collective. The first mesh and the gas that the regions put on it, with its halos filled. The first
/// release gave each region whole zones, and its checkpoints go on from such a start.
GridField<double> initial_state(const Mesh& mesh, bool regions_take_whole_zones = false);

}  // namespace triga::hydro
