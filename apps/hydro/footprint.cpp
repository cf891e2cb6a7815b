#include "apps/hydro/footprint.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <compare>
#include <set>

namespace triga::hydro {
namespace {

/// In zones. Places that differ only by rounding count alike, which keeps a problem symmetric.
constexpr double tolerance = 1e-9;

/// In zones from the domain's lower end.
double place_along(const Problem& problem, int axis, double x) {
  const double place = (x - problem.lower[axis]) / problem.spacing(axis);
  return std::abs(place - std::round(place)) < tolerance ? std::round(place) : place;
}

/// Whether it lies within one zone and around its centre, without filling it.
bool is_around_centre(const Interval& side) {
  const double zone = std::floor(side.low);
  return side.low - tolerance <= zone + 0.5 && zone + 0.5 <= side.high + tolerance && side.high <= zone + 1 &&
         side.length() < 1;
}

Piece piece_of(const Box& zones) {
  Piece piece;
  for (int axis = 0; axis < 3; ++axis)
    piece[axis] = {static_cast<double>(zones[axis].begin), static_cast<double>(zones[axis].end)};
  return piece;
}

/// A box that may be an entry of a table.
struct Sample {
  Index3 first_zone{};
  std::array<bool, 3> is_thin{};

  auto operator<=>(const Sample&) const = default;
};

Sample sample_of(const Footprint& footprint) {
  Sample sample{.first_zone = footprint.bounds().first()};
  std::ranges::transform(footprint.extent(), sample.is_thin.begin(), is_around_centre);
  return sample;
}

std::vector<Sample> neighbours_of(const Sample& sample, const std::set<Sample>& samples) {
  std::vector<Sample> neighbours;
  for (int side = 0; side < 6; ++side) {
    Sample next = sample;
    next.first_zone[side / 2] += side % 2 == 0 ? -1 : 1;
    if (sample.is_thin[side / 2] && samples.contains(next)) neighbours.push_back(next);
  }
  return neighbours;
}

/// A table has three adjacent entries or more. Two are a pair of plates or charges.
bool is_in_table(const Sample& sample, const std::set<Sample>& samples) {
  const std::vector<Sample> neighbours = neighbours_of(sample, samples);
  return neighbours.size() == 1 ? neighbours_of(neighbours[0], samples).size() > 1 : !neighbours.empty();
}

}  // namespace

double size_of(const Piece& piece) {
  return piece[0].length() * piece[1].length() * piece[2].length();
}

Footprint::Footprint(const Problem& problem, const Region& region, bool takes_whole_zones)
    : problem_(&problem),
      region_(&region),
      extent_(piece_of(Box::of(problem.zones))),
      bounds_(Box::of(problem.zones)) {
  if (region.shape == Region::Shape::everywhere) return;
  const bool is_sphere = region.shape == Region::Shape::sphere;
  for (int axis = 0; axis < 3; ++axis) {
    // On a 2D mesh a region goes right across the layer, so a sphere is a disc.
    if (problem.is_flat(axis)) continue;
    Interval& side = extent_[axis];
    if (is_sphere) {
      center_[axis] = place_along(problem, axis, region.center[axis]);
      const double radius = region.radius / problem.spacing(axis);
      side = {center_[axis] - radius, center_[axis] + radius};
    } else {
      side = {place_along(problem, axis, region.lower[axis]), place_along(problem, axis, region.upper[axis])};
    }
    takes_whole_zones |= is_sphere ? region.radius == 0 : region.lower[axis] == region.upper[axis];
    const auto last = static_cast<double>(problem.zones[axis]);
    side = {std::clamp(side.low, 0.0, last), std::clamp(side.high, 0.0, last)};
    bounds_[axis] = {static_cast<std::int64_t>(side.low), static_cast<std::int64_t>(std::ceil(side.high))};
  }
  const bool has_energy = region.heat && region.heat->kind == Heat::Kind::total_energy;
  // Rounding would blur the volume of anything thinner, and with it the energy.
  const bool is_sliver =
      std::ranges::any_of(extent_, [](const Interval& side) { return side.length() < 1e-5; });
  if (takes_whole_zones || (has_energy && (is_sliver || size() == 0))) take_whole_zones();
}

double Footprint::size() const {
  if (!reach_) return size_of(extent_) > 0 ? size_of(extent_) * share_of(extent_) : 0;
  double zones = 0;
  for_each_cell(bounds_, [&](Index3 zone) { zones += distance_to(zone) <= *reach_ ? 1 : 0; });
  return zones;
}

bool Footprint::is_layer(int axis) const {
  const auto goes_across = [&](int other) {
    return problem_->is_flat(other) ||
           (region_->shape != Region::Shape::sphere &&
            extent_[other].length() == static_cast<double>(problem_->zones[other]));
  };
  return !reach_ && goes_across((axis + 1) % 3) && goes_across((axis + 2) % 3);
}

double Footprint::share_of(const Index3& zone, const Piece& piece) const {
  if (!reach_) return share_of(piece);
  return distance_to(zone) <= *reach_ ? 1 : 0;
}

double Footprint::share_of(const Piece& piece) const {
  double share = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const Interval common{std::max(piece[axis].low, extent_[axis].low),
                          std::min(piece[axis].high, extent_[axis].high)};
    share *= std::max(common.length(), 0.0) / piece[axis].length();
  }
  return share > 0 && region_->shape == Region::Shape::sphere ? sphere_share_of(piece) : share;
}

double Footprint::sphere_share_of(const Piece& piece) const {
  Piece sides;
  std::size_t dimensions = 0;
  double size = 1;
  double nearest = 0;
  double farthest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (problem_->is_flat(axis)) continue;
    const double scale = problem_->spacing(axis) / region_->radius;
    const Interval side{(piece[axis].low - center_[axis]) * scale,
                        (piece[axis].high - center_[axis]) * scale};
    const double near = std::clamp(0.0, side.low, side.high);
    nearest += near * near;
    farthest += std::max(side.low * side.low, side.high * side.high);
    size *= side.length();
    sides[dimensions++] = side;
  }
  const double slack = tolerance * std::min(size, 1.0);
  if (farthest <= 1 + slack) return 1;
  if (nearest >= 1 - slack) return 0;
  return std::clamp(ball_volume_within(std::span(sides).first(dimensions)) / size, 0.0, 1.0);
}

void Footprint::take_whole_zones() {
  const Region& region = *region_;
  if (region.shape == Region::Shape::sphere) {
    Index3 nearest{};
    for (int axis = 0; axis < 3; ++axis)
      nearest[axis] = zones_between(axis, region.center[axis], region.center[axis]).begin;
    const double reach = std::max(region.radius, distance_to(nearest)) * (1 + tolerance);
    for (int axis = 0; axis < 3; ++axis)
      bounds_[axis] = zones_between(axis, region.center[axis] - reach, region.center[axis] + reach, 1);
    reach_ = reach;
  } else {
    for (int axis = 0; axis < 3; ++axis)
      bounds_[axis] = zones_between(axis, region.lower[axis], region.upper[axis]);
  }
  extent_ = piece_of(bounds_);
}

IndexRange Footprint::zones_between(int axis, double low, double high, double margin) const {
  const auto last = static_cast<double>(problem_->zones[axis] - 1);
  const auto place = [&](double x) { return place_along(*problem_, axis, x) - 0.5; };
  double first_zone = std::max(std::ceil(place(low) - tolerance - margin), 0.0);
  double last_zone = std::min(std::floor(place(high) + tolerance + margin), last);
  if (first_zone > last_zone) {
    const double middle = std::clamp((place(low) + place(high)) / 2, 0.0, last);
    first_zone = std::round(middle - tolerance);
    last_zone = std::round(middle + tolerance);
  }
  return {static_cast<std::int64_t>(first_zone), static_cast<std::int64_t>(last_zone) + 1};
}

double Footprint::distance_to(const Index3& zone) const {
  double sum = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (problem_->is_flat(axis)) continue;
    const double gap = problem_->lower[axis] - region_->center[axis] +
                       (static_cast<double>(zone[axis]) + 0.5) * problem_->spacing(axis);
    sum += gap * gap;
  }
  return std::sqrt(sum);
}

std::vector<Footprint> footprints_of(const Problem& problem, bool take_whole_zones) {
  std::vector<Footprint> footprints;
  std::vector<std::size_t> samples;
  std::set<Sample> sampled;
  for (const Region& region : problem.regions) {
    const Footprint& footprint = footprints.emplace_back(problem, region, take_whole_zones);
    if (region.shape != Region::Shape::box || std::ranges::none_of(footprint.extent(), is_around_centre))
      continue;
    samples.push_back(footprints.size() - 1);
    sampled.insert(sample_of(footprint));
  }
  for (const std::size_t index : samples) {
    if (is_in_table(sample_of(footprints[index]), sampled))
      footprints[index] = Footprint(problem, problem.regions[index], true);
  }
  return footprints;
}

}  // namespace triga::hydro
