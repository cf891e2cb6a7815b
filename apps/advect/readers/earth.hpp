#pragma once

#include <numbers>

#include "apps/formats/mesh/vector3.hpp"

namespace triga::advect {

inline constexpr double radians_per_degree = std::numbers::pi / 180;

/// In degrees. Both are NaN for a point of a map that is not on the Earth.
struct Place {
  double latitude = 0;
  double longitude = 0;
};

/// Metres from the Earth's centre.
using Point = formats::Vector3<double>;

/// The figure of the Earth, or of another planet, in metres.
struct Ellipsoid {
  double semi_major = 6'371'000;
  double semi_minor = semi_major;

  [[nodiscard]] double eccentricity_squared() const {
    return 1 - semi_minor / semi_major * (semi_minor / semi_major);
  }
  [[nodiscard]] Point point_at(Place place) const;
  /// Along a great circle of the sphere that has its mean radius.
  [[nodiscard]] double distance_km(Place from, Place to) const;

  /// At a latitude: the radius of curvature along the meridian, and that across it over the semi-major axis.
  [[nodiscard]] double meridian_radius(double latitude) const;
  [[nodiscard]] double relative_normal_radius(double latitude) const;
  /// The area from the equator to a latitude, for a radian of longitude, over the semi-major axis squared.
  [[nodiscard]] double relative_zone_area(double latitude) const;
};

}  // namespace triga::advect
