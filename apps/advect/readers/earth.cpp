#include "apps/advect/readers/earth.hpp"

#include <algorithm>
#include <cmath>

// The formulas are those of Snyder (1987), Map Projections: A Working Manual, chapters 3 and 4.

namespace triga::advect {

Point Ellipsoid::point_at(Place place) const {
  const double radius = semi_major * relative_normal_radius(place.latitude);
  const double latitude = place.latitude * radians_per_degree;
  const double longitude = place.longitude * radians_per_degree;
  return {radius * std::cos(latitude) * std::cos(longitude),
          radius * std::cos(latitude) * std::sin(longitude),
          radius * (1 - eccentricity_squared()) * std::sin(latitude)};
}

double Ellipsoid::distance_km(Place from, Place to) const {
  const double mean_radius = semi_major - (semi_major - semi_minor) / 3;
  const double latitude = to.latitude * radians_per_degree;
  const double north = std::sin((latitude - from.latitude * radians_per_degree) / 2);
  const double east = std::sin((to.longitude - from.longitude) * radians_per_degree / 2);
  const double haversine =
      north * north + std::cos(latitude) * std::cos(from.latitude * radians_per_degree) * east * east;
  return 2 * mean_radius / 1000 * std::asin(std::sqrt(std::clamp(haversine, 0.0, 1.0)));
}

double Ellipsoid::meridian_radius(double latitude) const {
  const double normal = relative_normal_radius(latitude);
  return semi_major * (1 - eccentricity_squared()) * normal * normal * normal;
}

double Ellipsoid::relative_normal_radius(double latitude) const {
  const double sine = std::sin(latitude * radians_per_degree);
  return 1 / std::sqrt(1 - eccentricity_squared() * sine * sine);
}

double Ellipsoid::relative_zone_area(double latitude) const {
  const double sine = std::sin(latitude * radians_per_degree);
  const double squared = eccentricity_squared();
  if (squared == 0) return sine;
  const double eccentricity = std::sqrt(squared);
  return (1 - squared) / 2 *
         (sine / (1 - squared * sine * sine) + std::atanh(eccentricity * sine) / eccentricity);
}

}  // namespace triga::advect
