#pragma once

#include <array>
#include <cstdint>

#include "runtime/grid_partition.hpp"

namespace triga::hydro {

/// An automatic mesh is Lagrangian, and then ALE where its zones are distorted. A `Scheme` has one of those.
enum class MeshMotion : std::int32_t { lagrangian, ale, eulerian, automatic };

struct Damping {
  /// The artificial viscosity is these times the velocity jump and the speed of sound.
  double quadratic_viscosity = 1;
  double linear_viscosity = 0.4;
  /// Scales the hourglass control.
  double hourglass = 1;
};

/// What is the same for every tile and cycle. Axes are those of the grid, and the first mesh starts at 0.
struct Scheme {
  Index3 zones{1, 1, 1};
  std::array<double, 3> spacing{1, 1, 1};
  double gamma = 1.4;
  /// The density of what enters a fixed mesh where the gas has drawn back from its boundary.
  double vacuum = 0;
  Damping damping;
  MeshMotion motion = MeshMotion::lagrangian;
  /// Has the bit 2k or 2k + 1 if the low or the high end of axis k reflects.
  std::int32_t walls = 0;

  /// Nothing moves along an axis that has one zone between two walls.
  [[nodiscard]] bool is_flat(int axis) const { return zones[axis] == 1 && (walls >> 2 * axis & 3) == 3; }
  /// Whether gas can leave the mesh.
  [[nodiscard]] bool leaks() const { return motion == MeshMotion::eulerian && walls != 0b111111; }
  /// Of the state; see hexahedron.hpp.
  [[nodiscard]] int components() const { return leaks() ? 10 : 8; }
  /// The viscosity's limiter reaches three cells, a remap four, and the relaxation before it one more.
  [[nodiscard]] int halo() const { return std::array{3, 5, 4}.at(static_cast<std::size_t>(motion)); }
  /// There is a cell for each node.
  [[nodiscard]] GridShape grid_shape() const {
    return {3, {zones[0] + 1, zones[1] + 1, zones[2] + 1}, {Edge::fixed, Edge::fixed, Edge::fixed}};
  }
};

}  // namespace triga::hydro
