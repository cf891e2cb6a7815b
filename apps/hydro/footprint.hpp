#pragma once

#include <optional>
#include <vector>

#include "apps/hydro/ball_volume.hpp"
#include "apps/hydro/problem.hpp"

namespace triga::hydro {

/// A box of the first mesh, in zones from its lower corner.
using Piece = std::array<Interval, 3>;

double size_of(const Piece& piece);

/// What a region covers of the first mesh: its own volume, or else whole zones.
class Footprint {
 public:
  /// With `takes_whole_zones`, or if the region has no volume to hold its gas, it takes the zones whose
  /// centres it holds, or else the nearest.
  Footprint(const Problem& problem, const Region& region, bool takes_whole_zones);

  /// Holds every zone that it covers a part of.
  [[nodiscard]] const Box& bounds() const { return bounds_; }
  /// In zones, and within the domain.
  [[nodiscard]] double size() const;
  /// The share that it covers of a piece of `zone`.
  [[nodiscard]] double share_of(const Index3& zone, const Piece& piece) const;
  /// The least box around the region.
  [[nodiscard]] const Piece& extent() const { return extent_; }
  /// Whether it is all that lies between two planes across `axis`.
  [[nodiscard]] bool is_layer(int axis) const;

 private:
  void take_whole_zones();
  [[nodiscard]] IndexRange zones_between(int axis, double low, double high, double margin = 0) const;
  [[nodiscard]] double distance_to(const Index3& zone) const;
  [[nodiscard]] double share_of(const Piece& piece) const;
  [[nodiscard]] double sphere_share_of(const Piece& piece) const;

  const Problem* problem_;
  const Region* region_;
  /// Of a sphere, in zones.
  Point center_{};
  Piece extent_;
  Box bounds_;
  /// If a sphere takes whole zones, it takes those whose centres are this near.
  std::optional<double> reach_;
};

/// For each region. Boxes that lie around the centres of adjacent zones are a table of those zones' values,
/// and take whole zones. With `take_whole_zones` every region does.
std::vector<Footprint> footprints_of(const Problem& problem, bool take_whole_zones);

}  // namespace triga::hydro
