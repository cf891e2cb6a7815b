#pragma once

#include <functional>
#include <optional>

#include "apps/hydro/problem.hpp"

namespace triga::hydro {

/// The gas on one side of a Riemann problem.
struct Side {
  double density = 0;
  double pressure = 0;
  double velocity = 0;
};

/// Between the two waves of a Riemann problem; 0 if a vacuum opens.
double contact_pressure(const Side& low, Side high, double gamma);

/// The coordinate along which a problem's density is best drawn, and its exact value there if that is known.
struct Profile {
  /// The coordinate is the distance from this point, if there is one, and otherwise that along `axis`.
  std::optional<Point> center;
  int axis = 0;
  /// For a gas without boundaries. It may be empty.
  std::function<double(double)> exact_density;
};

/// Recognises a shock tube, a point blast in cold gas, and Noh's implosion, whatever their numbers.
Profile profile_of(const Problem& problem, double time);

}  // namespace triga::hydro
