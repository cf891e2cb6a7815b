#pragma once

#include "apps/hydro/mesh.hpp"
#include "runtime/grid_field.hpp"

namespace triga::hydro {

/// Collective. The first mesh and the gas that the regions put on it, with its halos filled.
GridField<double> initial_state(const Mesh& mesh);

}  // namespace triga::hydro
