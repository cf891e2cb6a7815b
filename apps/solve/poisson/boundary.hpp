#pragma once

#include "apps/solve/poisson/mesh.hpp"

namespace triga::solve::poisson {

/// Sets the mesh's boundary and periodic faces. Throws `InputError` where two cells lie on the same side of a
/// face.
void find_boundary(Mesh& mesh);

/// For each face of the boundary, whether another is a shifted copy of it, with the same `masters`.
std::vector<bool> find_twin_faces(const Mesh& mesh, std::span<const Index> masters);

/// Whether a mesh of triangles looks like the skin of a solid: some connected part has no rim, or it is not
/// in one plane and has several groups, but none for a rim.
bool seems_to_be_a_skin(const Mesh& mesh);

}  // namespace triga::solve::poisson
