#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "apps/formats/distributed_array.hpp"
#include "apps/hydro/mesh.hpp"
#include "runtime/grid_field.hpp"

namespace triga::hydro {

enum class Quantity : std::uint8_t {
  center,
  volume,
  density,
  pressure,
  specific_energy,
  /// The mean of a zone's nodes.
  velocity,
  node_position,
  node_velocity
};

constexpr bool is_of_nodes(Quantity quantity) {
  return quantity == Quantity::node_position || quantity == Quantity::node_velocity;
}

constexpr int components_of(Quantity quantity) {
  return is_of_nodes(quantity) || quantity == Quantity::center || quantity == Quantity::velocity ? 3 : 1;
}

struct Totals {
  double mass = 0;
  /// Internal and kinetic.
  double energy = 0;
  /// Through the free boundaries of a fixed mesh.
  double escaped_mass = 0;
  double escaped_energy = 0;
};

/// The gas at one time, in the problem's own axes and coordinates.
struct Snapshot {
  const Mesh& mesh;
  const GridField<double>& state;
  double time = 0;
  std::int64_t cycle = 0;
  /// No other follows.
  bool is_last = false;
  /// It is the last, because the next cycle tangles the mesh.
  bool is_before_failure = false;
  /// The factor of every positive internal energy that `array_of` gives, once that has found it.
  mutable std::optional<double> energy_factor{};

  /// The zones or the nodes along each axis.
  [[nodiscard]] Index3 shape_of(Quantity quantity) const;
  /// Collective. Of doubles, with a vector's side by side. No energy is negative. It refers to the state.
  [[nodiscard]] formats::DistributedArray array_of(Quantity quantity) const;
  /// Collective. A box of that array on rank 0, and nothing on the others.
  [[nodiscard]] std::vector<double> gather(Quantity quantity, const Box& box) const;
  /// Collective. Whether a corner of the zone is inside out.
  [[nodiscard]] bool is_folded(const Index3& zone) const;
  /// Collective.
  [[nodiscard]] std::int64_t count_folded() const;
  /// Collective. They do not depend on the tiles or the ranks.
  [[nodiscard]] Totals totals() const;
};

}  // namespace triga::hydro
