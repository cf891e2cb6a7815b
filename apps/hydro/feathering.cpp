#include "apps/hydro/feathering.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace triga::hydro {
namespace {

/// In zones: of a layer that is feathered, and of the one into which it expands.
constexpr double thinnest_layer = 8;
constexpr double thinnest_neighbour = 2;
/// Even zones follow gas that expands by less than this.
constexpr double least_expansion = 50;
constexpr double thinnest_zone = 1e-6;
/// Gas whose speed of sound falls below this share is all but at the escape speed, and zones that followed it
/// would overshoot that.
constexpr double slowest_sound = 0.08;
/// From one zone to the next: where the layer has zones enough, and at most.
constexpr double gentle_ratio = 1.3;
constexpr double steep_ratio = 1.5;

/// The width of the zone at an end of a layer, over that of the even ones.
double edge_width(const Interval& layer, const Interval& neighbour, const GasOfLayer& gas_of, double gamma) {
  if (neighbour.length() < thinnest_neighbour) return 1;
  const bool is_high_end = neighbour.low == layer.high;
  const double face = is_high_end ? layer.high : layer.low;
  const Side own = gas_of(layer, face);
  const Side other = gas_of(neighbour, face);
  if (own.pressure == 0) return 1;
  const double pressure =
      is_high_end ? contact_pressure(own, other, gamma) : contact_pressure(other, own, gamma);
  const double thinning = std::pow(pressure / own.pressure, 1 / gamma);
  if (thinning * least_expansion >= 1) return 1;
  // It expands to about a quarter of an even zone, and so does not shorten the step for long. Nor does it if
  // it is crushed later, being no lighter than the zones beyond it.
  const double width = std::max(thinning / 4, other.density / own.density);
  return std::min(std::max({width, std::pow(slowest_sound, 2 / (gamma - 1)), thinnest_zone}), 1.0);
}

/// Of `count` zones, of which at least half are 1 wide.
std::vector<double> widths_between(const std::array<double, 2>& edges, std::size_t count) {
  std::vector<double> widths(count, 1);
  const std::size_t most = count / (std::ranges::max(edges) < 1 ? 4 : 2);
  for (const int end : {0, 1}) {
    const auto wanted =
        static_cast<std::size_t>(std::ceil(-std::log(edges.at(end)) / std::log(gentle_ratio)));
    const std::size_t ramp = std::min(wanted, most);
    double width = 1;
    for (std::size_t zone = ramp; zone-- > 0;) {
      width /= std::min(std::pow(edges.at(end), -1 / static_cast<double>(ramp)), steep_ratio);
      widths[end == 0 ? zone : count - 1 - zone] = width;
    }
  }
  return widths;
}

}  // namespace

std::vector<double> feathered_places(const std::vector<double>& faces, const GasOfLayer& gas_of,
                                     double gamma) {
  std::vector<double> places(static_cast<std::size_t>(faces.back()) + 1);
  std::iota(places.begin(), places.end(), 0.0);
  for (std::size_t index = 0; index + 1 < faces.size(); ++index) {
    const Interval layer{faces[index], faces[index + 1]};
    if (layer.length() < thinnest_layer) continue;
    const Interval below{faces[index == 0 ? 0 : index - 1], layer.low};
    const Interval above{layer.high, faces[std::min(index + 2, faces.size() - 1)]};
    const std::array edges{edge_width(layer, below, gas_of, gamma), edge_width(layer, above, gas_of, gamma)};
    if (std::ranges::min(edges) == 1) continue;

    // A feathered edge gets the nearest node.
    const Interval span{edges[0] < 1 ? layer.low : std::round(layer.low) + 1,
                        edges[1] < 1 ? layer.high : std::round(layer.high) - 1};
    const auto first = static_cast<std::size_t>(std::round(span.low));
    const auto last = static_cast<std::size_t>(std::round(span.high));
    const std::vector<double> widths = widths_between(edges, last - first);
    const double scale = span.length() / std::accumulate(widths.begin(), widths.end(), 0.0);
    places[first] = span.low;
    for (std::size_t node = first + 1; node < last; ++node)
      places[node] = places[node - 1] + scale * widths[node - 1 - first];
    places[last] = span.high;
  }
  return places;
}

}  // namespace triga::hydro
