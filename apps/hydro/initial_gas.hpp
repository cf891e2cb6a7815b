#pragma once

#include <span>
#include <vector>

#include "apps/hydro/exact.hpp"
#include "apps/hydro/footprint.hpp"

namespace triga::hydro {

/// One gas, in a part of a zone.
struct Gas {
  /// Of the zone's volume.
  double share = 1;
  double density = 0;
  /// Never a total energy.
  Heat heat;
  /// The region that has set the velocity.
  const Region* mover = nullptr;
};

/// What a zone holds at the start.
struct ZoneGas {
  /// Its volume over that of an even zone.
  double size = 1;
  Gas whole;
  /// In place of `whole`, where the surface of a region crosses the zone.
  std::vector<Gas> pieces;

  [[nodiscard]] std::span<const Gas> parts() const {
    return pieces.empty() ? std::span(&whole, 1) : std::span(pieces);
  }
};

/// Places the first mesh, and paints a problem's regions on it in order.
class InitialGas {
 public:
  /// With `regions_take_whole_zones` the zones are even; see also `footprints_of`.
  InitialGas(const Problem& problem, bool regions_take_whole_zones);

  /// In the problem's spacings from its lower corner.
  [[nodiscard]] Point place_of(const Index3& node) const;
  /// For each zone of `box`, in C order. Beyond the mesh the density is 0.
  [[nodiscard]] std::vector<ZoneGas> within(const Box& box) const;

 private:
  /// A region, and the share of a piece that it covers.
  struct Cover {
    std::size_t region = 0;
    double share = 0;
  };

  [[nodiscard]] Piece piece_of(const Index3& zone) const;
  [[nodiscard]] bool is_planar(int axis) const;
  [[nodiscard]] Side side_of(int axis, const Interval& layer, double face) const;
  void feather(int axis);
  void paint(std::size_t region, Gas& gas) const;
  void divide(const Index3& zone, const Piece& piece, std::vector<Cover> covers, int halvings,
              ZoneGas& gas) const;
  void nest(double piece_share, const std::vector<Cover>& covers, ZoneGas& gas) const;

  const Problem& problem_;
  std::vector<Footprint> footprints_;
  /// With total energies turned into pressures.
  std::vector<Heat> heats_;
  /// Of the nodes along each axis; none where they are even.
  std::array<std::vector<double>, 3> places_;
};

}  // namespace triga::hydro
