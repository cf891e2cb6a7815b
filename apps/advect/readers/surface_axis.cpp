#include "apps/advect/readers/surface_axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/error.hpp"

namespace triga::advect {
namespace {

constexpr double tolerance = SurfaceAxis::tolerance;

double mean_step(const std::vector<double>& values) {
  return (values.back() - values.front()) / static_cast<double>(values.size() - 1);
}

/// The column at which a region begins whose two ends lie in the middle of the file, as they do when it was
/// selected from a globe across its seam. 0 for any other longitudes.
std::size_t first_column_of(const std::vector<double>& values) {
  const std::size_t count = values.size();
  if (count < 3) return 0;
  // A file's longitudes jump back at most once.
  const int rises = (values[1] > values[0] ? 1 : 0) + (values[2] > values[1] ? 1 : 0) +
                    (values[count - 1] > values[count - 2] ? 1 : 0);
  // From the column before, the way the file runs.
  std::vector<double> steps;
  double turn = 0;
  for (std::size_t index = 0; index < count; ++index) {
    const double step = (values[index] - values[(index + count - 1) % count]) * (rises > 1 ? 1 : -1);
    turn += steps.emplace_back(step - 360 * std::floor(step / 360));
  }
  const auto widest = static_cast<std::size_t>(std::ranges::max_element(steps) - steps.begin());
  const double gap = std::exchange(steps[widest], 0);
  return turn < 361 && gap > 1.5 * std::ranges::max(steps) ? widest : 0;
}

void unwrap(std::vector<double>& longitudes) {
  for (std::size_t index = 1; index < longitudes.size(); ++index)
    longitudes[index] -= 360 * std::round((longitudes[index] - longitudes[index - 1]) / 360);
}

void join_at_seam(SurfaceAxis& axis) {
  std::vector<double> values = axis.coordinate.values;
  const double step = std::min(std::abs(values[1] - values[0]), std::abs(values.back() - values.end()[-2]));
  if (std::abs(std::remainder(values.back() - values.front(), 360)) < tolerance * step) values.pop_back();
  const std::size_t first = first_column_of(values);
  if (first == 0) return;
  axis.first_stored = static_cast<std::int64_t>(first);
  std::ranges::rotate(values, values.begin() + axis.first_stored);
  unwrap(values);
  const double turns = std::ranges::max(values) >= 360 ? -1 : std::ranges::min(values) < -180 ? 1 : 0;
  for (double& value : values) value += 360 * turns;
  axis.centres = axis.coordinate.values = values;
}

void close_round_the_earth(SurfaceAxis& axis) {
  auto& centres = axis.centres;
  unwrap(centres);
  const auto gap = [&] {
    return (360 - std::abs(centres.back() - centres.front())) / std::abs(mean_step(centres));
  };
  while (centres.size() > 2 && gap() < tolerance) centres.pop_back();
  axis.coordinate.values.resize(centres.size());
  axis.is_closed = gap() < 1.5;
}

/// The index after a step that is many times those on both sides of it; 0 if there is none.
std::size_t hole_in(const std::vector<double>& centres) {
  constexpr double widest = 8;
  const auto step_to = [&](std::size_t index) { return std::abs(centres[index] - centres[index - 1]); };
  for (std::size_t index = 2; index + 1 < centres.size(); ++index) {
    if (step_to(index) > widest * std::max(step_to(index - 1), step_to(index + 1))) return index;
  }
  return 0;
}

/// Single precision leaves an even axis slightly uneven, which would show as divergence.
void even_out(std::vector<double>& centres) {
  const double step = mean_step(centres);
  const double noise = 3e-7 * std::max(std::abs(centres.front()), std::abs(centres.back()));
  std::vector<double> even = centres;
  for (std::size_t index = 1; index + 1 < centres.size(); ++index) {
    even[index] = centres.front() + step * static_cast<double>(index);
    if (std::abs(even[index] - centres[index]) > noise) return;
  }
  centres = even;
}

void place_edges(SurfaceAxis& axis) {
  const auto& centres = axis.centres;
  axis.edges = {1.5 * centres[0] - 0.5 * centres[1]};
  for (std::size_t index = 1; index < centres.size(); ++index)
    axis.edges.push_back((centres[index - 1] + centres[index]) / 2);
  axis.edges.push_back(2 * centres.back() - axis.edges.back());
  if (!axis.is_closed) return;
  const double turn = 360 * axis.direction();
  axis.edges.front() = (centres.front() + centres.back() - turn) / 2;
  axis.edges.back() = axis.edges.front() + turn;
}

/// A row reaches the pole if no other row would fit before it.
void close_at_poles(SurfaceAxis& axis) {
  const auto close = [](double& edge, double centre, double pole) {
    if (std::abs(pole - centre) < (2 - 2 * tolerance) * std::abs(edge - centre)) edge = pole;
    return edge == pole;
  };
  const double last_pole = 90 * axis.direction();
  const bool first = close(axis.edges.front(), axis.centres.front(), -last_pole);
  axis.is_closed = close(axis.edges.back(), axis.centres.back(), last_pole) && first;
}

}  // namespace

SurfaceAxis::SurfaceAxis(const std::string& file, Coordinate given, Kind measure, double size_of_unit,
                         bool joins_at_seam)
    : coordinate(std::move(given)), kind(measure), unit(size_of_unit) {
  const auto require = [&](bool holds, std::string_view cause) {
    if (!holds) throw InputError(fmt::format("{}: the coordinate {} {}", file, coordinate.name, cause));
  };
  require(coordinate.values.size() > 1, "has fewer than two values");
  for (const double value : coordinate.values) {
    require(std::isfinite(value), "has missing values");
    require(kind != Kind::latitude || std::abs(value) < 90.001, "goes beyond a pole");
    centres.push_back(value * unit);
  }
  if (kind == Kind::longitude && joins_at_seam) join_at_seam(*this);
  if (kind == Kind::longitude) close_round_the_earth(*this);
  const double step = mean_step(centres);
  const auto turn =
      std::ranges::adjacent_find(centres, [&](double a, double b) { return (b - a) * step <= 0; });
  require(turn == centres.end(), fmt::format("does not run one way at index {}", turn - centres.begin()));
  if (const std::size_t hole = kind != Kind::length && joins_at_seam ? hole_in(centres) : 0; hole > 0) {
    require(false, fmt::format("jumps from {:g} to {:g}; cut the file down to one of the two regions",
                               coordinate.values[hole - 1], coordinate.values[hole]));
  }
  even_out(centres);
  place_edges(*this);
  if (kind == Kind::latitude) close_at_poles(*this);
}

std::vector<std::int64_t> SurfaceAxis::stored_order() const {
  std::vector<std::int64_t> places(centres.size());
  for (std::int64_t cell = 0; cell < size(); ++cell) places[cell] = (cell + first_stored) % size();
  return places;
}

std::vector<std::int64_t> SurfaceAxis::match(const std::vector<double>& values, double size_of_unit) const {
  const auto ascending = [&](double value) { return value * direction(); };
  const auto inner_edges = std::span(edges).subspan(1, centres.size() - 1);
  std::vector<std::int64_t> places(centres.size(), -1);
  for (std::int64_t index = std::ssize(values) - 1; index >= 0; --index) {
    double value = values[index] * size_of_unit;
    if (kind == Kind::longitude)
      value -= 360 * std::round((value - (edges.front() + edges.back()) / 2) / 360);
    const auto cell =
        std::ranges::upper_bound(inner_edges, ascending(value), {}, ascending) - inner_edges.begin();
    if (!(std::abs(value - centres[cell]) <= tolerance * std::abs(edges[cell + 1] - edges[cell]))) return {};
    places[cell] = index;
  }
  return std::ranges::min(places) < 0 ? std::vector<std::int64_t>() : places;
}

}  // namespace triga::advect
