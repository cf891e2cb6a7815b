#include "apps/hydro/exact.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace triga::hydro {
namespace {

using Density = std::function<double(double)>;

/// The gas on the left of a Riemann problem, whose mirror image serves for the right. See Toro, Riemann
/// Solvers and Numerical Methods for Fluid Dynamics, chapter 4.
struct LeftWave {
  Side gas;
  double gamma = 0;

  [[nodiscard]] double sound() const { return std::sqrt(gamma * gas.pressure / gas.density); }
  /// The mass that crosses a shock to `pressure`, per area and time.
  [[nodiscard]] double shock_flux(double pressure) const {
    return std::sqrt(gas.density * ((gamma + 1) * pressure + (gamma - 1) * gas.pressure) / 2);
  }

  [[nodiscard]] double velocity_at(double pressure) const {
    if (pressure > gas.pressure) return gas.velocity - (pressure - gas.pressure) / shock_flux(pressure);
    if (pressure == gas.pressure) return gas.velocity;
    return gas.velocity +
           2 * sound() / (gamma - 1) * (1 - std::pow(pressure / gas.pressure, (gamma - 1) / (2 * gamma)));
  }

  /// On the ray x / t = `speed`, where the contact has `pressure`.
  [[nodiscard]] double density_at(double speed, double pressure) const {
    if (pressure > gas.pressure) {
      const double flux = shock_flux(pressure);
      if (speed < gas.velocity - flux / gas.density) return gas.density;
      return 1 / (1 / gas.density - (pressure - gas.pressure) / (flux * flux));
    }
    if (speed < gas.velocity - sound()) return gas.density;
    if (gas.pressure == 0) return 0;
    const double fan = (2 + (gamma - 1) * (gas.velocity - speed) / sound()) / (gamma + 1);
    return gas.density * std::max(std::pow(std::max(fan, 0.0), 2 / (gamma - 1)),
                                  std::pow(pressure / gas.pressure, 1 / gamma));
  }
};

Density riemann(Side low, Side high, double gamma, double diaphragm, double time) {
  const double pressure = contact_pressure(low, high, gamma);
  high.velocity = -high.velocity;
  const LeftWave left{low, gamma};
  const LeftWave right{high, gamma};
  return [=](double x) {
    const double speed = (x - diaphragm) / time;
    return speed < left.velocity_at(pressure) ? left.density_at(speed, pressure)
                                              : right.density_at(-speed, pressure);
  };
}

/// Sedov's solution, by its parameter V; see Landau and Lifshitz, Fluid Mechanics, section 106, for three
/// dimensions. In fewer, `energy` is per length or per area.
Density sedov(double ambient, double energy, int dimensions, double gamma, double time) {
  constexpr int samples = 20'000;
  // The formulas have a removable singularity there.
  if (std::abs(gamma - 2) < 1e-5) gamma = 2 + 1e-5;
  const double jump = (gamma + 1) / (gamma - 1);
  // The shock's radius to this power grows as the square of the time.
  const double order = dimensions + 2;
  const double slope = 2 + dimensions * (gamma - 1);
  const double hollowness = 2 * (gamma - 1) + dimensions;
  const double outer_power =
      (2 * dimensions * (gamma - 2) - order * order * gamma * (gamma - 1) / hollowness) / slope;
  std::vector<double> radii{0};
  std::vector<double> densities{0};
  double integral = 0;
  double previous = 0;
  for (int sample = 1; sample <= samples; ++sample) {
    // This is jump (gamma V - 1), in steps that are nearly even in the radius.
    const double inner = std::pow(static_cast<double>(sample) / samples, hollowness / (gamma - 1));
    if (inner < 1e-280) continue;
    const double v = (1 + inner / jump) / gamma;
    const double outer = (order - slope * v) / (order - 2 * slope / (gamma + 1));
    const double radius =
        std::pow(2 / ((gamma + 1) * v), 2 / order) * std::pow(outer, outer_power / order) * sample / samples;
    const double density =
        jump * std::pow(inner, dimensions / hollowness) *
        std::exp((outer_power * std::log(outer) + 2 * std::log(jump * (1 - v))) / (gamma - 2));
    const double integrand = density * v * v * (1 + jump * (1 - v) / inner) * std::pow(radius, order - 1);
    integral += (integrand + previous) / 2 * (radius - radii.back());
    previous = integrand;
    radii.push_back(radius);
    densities.push_back(density);
  }
  const double surface = dimensions == 1 ? 2 : 2 * (dimensions - 1) * std::numbers::pi;
  const double shock =
      std::pow(order * order * energy * time * time / (2 * surface * integral * ambient), 1 / order);
  return [=](double radius) {
    const auto found = std::ranges::lower_bound(radii, radius / shock);
    return ambient * (found == radii.end() ? 1 : densities[found - radii.begin()]);
  };
}

Density noh(double ambient, double speed, int dimensions, double gamma, double time) {
  return [=](double radius) {
    if (radius < (gamma - 1) / 2 * speed * time)
      return ambient * std::pow((gamma + 1) / (gamma - 1), dimensions);
    return ambient * std::pow(1 + speed * time / radius, dimensions - 1);
  };
}

/// The gas in `region`, which lies on the background, unless it is given by a total energy.
std::optional<Side> gas_of(const Problem& problem, const Region& region, int axis) {
  const Region& background = problem.regions.front();
  const double density = region.density.value_or(*background.density);
  const Heat heat = region.heat.value_or(*background.heat);
  if (heat.kind == Heat::Kind::total_energy && heat.value > 0) return std::nullopt;
  return Side{density, heat.value * (heat.kind == Heat::Kind::pressure ? 1 : (problem.gamma - 1) * density),
              region.velocity.value_or(*background.velocity)[axis]};
}

void recognise_tube(const Problem& problem, double time, Profile& profile) {
  const Region& box = problem.regions.back();
  int cuts = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const int ends =
        (box.lower[axis] > problem.lower[axis] ? 1 : 0) + (box.upper[axis] < problem.upper[axis] ? 1 : 0);
    if (ends > 0 && cuts == 0) profile.axis = axis;
    cuts += ends;
  }
  const int axis = profile.axis;
  const auto inside = gas_of(problem, box, axis);
  const auto outside = gas_of(problem, problem.regions.front(), axis);
  if (cuts != 1 || !inside || !outside || time == 0) return;
  profile.exact_density = box.upper[axis] < problem.upper[axis]
                              ? riemann(*inside, *outside, problem.gamma, box.upper[axis], time)
                              : riemann(*outside, *inside, problem.gamma, box.lower[axis], time);
}

void recognise_sphere(const Problem& problem, double time, Profile& profile) {
  const Region& background = problem.regions.front();
  const Region& sphere = problem.regions.back();
  const double ambient = *background.density;
  if (time == 0 || *background.velocity != Point{} || sphere.velocity.value_or(Point{}) != Point{} ||
      sphere.density.value_or(ambient) != ambient) {
    return;
  }
  int dimensions = 0;
  double mirrors = 1;
  double thickness = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (problem.is_flat(axis)) {
      thickness *= problem.spacing(axis);
      continue;
    }
    ++dimensions;
    for (const int end : {0, 1}) {
      const bool is_on_end = sphere.center[axis] == (end == 0 ? problem.lower : problem.upper)[axis];
      if (is_on_end && problem.boundaries[axis][end] == Boundary::reflecting) mirrors *= 2;
    }
  }
  const Heat heat = sphere.heat.value_or(*background.heat);
  const auto around = gas_of(problem, background, 0);
  if (sphere.radial_velocity < 0 && heat.value == 0) {
    profile.exact_density = noh(ambient, -sphere.radial_velocity, dimensions, problem.gamma, time);
  } else if (sphere.radial_velocity == 0 && sphere.heat && heat.kind == Heat::Kind::total_energy && around &&
             dimensions > 0 && problem.gamma < 7) {
    // The blast must be strong, and far larger than its source.
    const double energy = mirrors * heat.value / thickness;
    const double reach = std::pow(energy * time * time / ambient, 1.0 / (dimensions + 2));
    if (sphere.radius < reach / 4 && around->pressure * std::pow(reach, dimensions) < 1e-3 * energy)
      profile.exact_density = sedov(ambient, energy, dimensions, problem.gamma, time);
  }
}

}  // namespace

double contact_pressure(const Side& low, Side high, double gamma) {
  high.velocity = -high.velocity;
  const auto is_too_low = [&](double pressure) {
    return LeftWave{low, gamma}.velocity_at(pressure) + LeftWave{high, gamma}.velocity_at(pressure) > 0;
  };
  double below = 1e-150;
  double above = 1e150;
  for (int halving = 0; halving < 64; ++halving) {
    const double middle = std::sqrt(below * above);
    (is_too_low(middle) ? below : above) = middle;
  }
  return is_too_low(below) ? above : 0;
}

Profile profile_of(const Problem& problem, double time) {
  Profile profile{.axis = static_cast<int>(std::ranges::max_element(problem.zones) - problem.zones.begin())};
  const Region& last = problem.regions.back();
  if (last.shape == Region::Shape::sphere) profile.center = last.center;
  if (problem.regions.size() == 2)
    (profile.center ? recognise_sphere : recognise_tube)(problem, time, profile);
  return profile;
}

}  // namespace triga::hydro
