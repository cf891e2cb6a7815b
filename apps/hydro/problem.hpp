#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codelets/hydro/scheme.hpp"

namespace triga::hydro {

using Point = std::array<double, 3>;

enum class Boundary : std::uint8_t { reflecting, free };

/// How hot a gas is.
struct Heat {
  enum class Kind : std::uint8_t { pressure, specific_energy, total_energy };

  Kind kind = Kind::pressure;
  double value = 0;
};

/// A part of the domain. What it leaves unset stays as the regions before it have made it.
struct Region {
  enum class Shape : std::uint8_t { everywhere, box, sphere };

  Shape shape = Shape::everywhere;
  Point lower{};
  Point upper{};
  Point center{};
  double radius = 0;

  std::optional<double> density;
  std::optional<Heat> heat;
  std::optional<Point> velocity;
  /// Away from `center`, and added to `velocity`.
  double radial_velocity = 0;
};

struct Problem {
  /// For messages.
  std::string source;
  double gamma = 1.4;
  Point lower{};
  Point upper{1, 1, 1};
  Index3 zones{1, 1, 1};
  /// At the low and the high end of each axis.
  std::array<std::array<Boundary, 2>, 3> boundaries{};
  /// The first is the background, which is everywhere and sets everything.
  std::vector<Region> regions;

  double end_time = 0;
  /// In ascending order, and before the end.
  std::vector<double> output_times;

  MeshMotion motion = MeshMotion::automatic;
  /// The share of the longest stable step that is taken.
  double courant = 0.7;
  Damping damping;

  [[nodiscard]] std::int64_t zone_count() const { return Box::of(zones).size(); }
  [[nodiscard]] double spacing(int axis) const {
    return (upper[axis] - lower[axis]) / static_cast<double>(zones[axis]);
  }
  /// Nothing moves along an axis that has one zone between two walls.
  [[nodiscard]] bool is_flat(int axis) const {
    return zones[axis] == 1 && boundaries[axis] == std::array{Boundary::reflecting, Boundary::reflecting};
  }
  /// From `center` to `point`, within the axes that are not flat.
  [[nodiscard]] Point offset(const Point& center, Point point) const {
    for (int axis = 0; axis < 3; ++axis) point[axis] = is_flat(axis) ? 0 : point[axis] - center[axis];
    return point;
  }
};

}  // namespace triga::hydro
