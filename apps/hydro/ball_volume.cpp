#include "apps/hydro/ball_volume.hpp"

#include <array>
#include <cmath>
#include <numbers>

namespace triga::hydro {
namespace {

constexpr double right_angle = std::numbers::pi / 2;

/// The part of the unit ball that is beyond `corner` along every axis. No coordinate is negative, and those
/// past the last dimension are 0.
double volume_beyond(const std::array<double, 3>& corner, std::size_t dimensions) {
  const auto& [a, b, c] = corner;
  const double room = 1 - a * a - b * b - c * c;
  if (room <= 0) return 0;
  if (dimensions < 2) return 1 - a;
  // Where the edge from the corner along each axis meets the sphere.
  const std::array reach{std::sqrt(room + a * a), std::sqrt(room + b * b), std::sqrt(room + c * c)};
  if (dimensions == 2) {
    const double angle = right_angle - std::atan2(a, reach[1]) - std::atan2(b, reach[0]);
    return (angle - a * reach[1] - b * reach[0]) / 2 + a * b;
  }
  double volume = right_angle / 3 - a * b * c;
  for (int k = 0; k < 3; ++k) {
    const int l = (k + 1) % 3;
    const int m = (k + 2) % 3;
    const double base = corner[l] * corner[m];
    const double angle = right_angle - std::atan2(corner[l], reach[m]) - std::atan2(corner[m], reach[l]);
    volume += (base * reach[k] - std::atan2(base, reach[k])) / 3 -
              corner[k] * (3 - corner[k] * corner[k]) * angle / 6;
  }
  return volume;
}

/// Within the sides from `axis` on, and beyond `corner` along the axes before it.
double volume_from(std::span<const Interval> sides, std::size_t axis, std::array<double, 3> corner) {
  if (axis == sides.size()) return volume_beyond(corner, sides.size());
  const auto beyond = [&](double place) {
    corner.at(axis) = place;
    return volume_from(sides, axis + 1, corner);
  };
  const auto [low, high] = sides[axis];
  if (low >= 0) return beyond(low) - beyond(high);
  if (high <= 0) return beyond(-high) - beyond(-low);
  return 2 * beyond(0) - (beyond(high) + beyond(-low));
}

}  // namespace

double ball_volume_within(std::span<const Interval> sides) {
  return volume_from(sides, 0, {});
}

}  // namespace triga::hydro
