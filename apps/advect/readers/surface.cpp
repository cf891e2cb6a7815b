#include "apps/advect/readers/surface.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "runtime/error.hpp"

namespace triga::advect {
namespace {

constexpr double radians = std::numbers::pi / 180;
/// Of a cell's width: how far coordinates that were rounded for a file may be from the true ones.
constexpr double tolerance = 0.02;

double mean_step(const std::vector<double>& values) {
  return (values.back() - values.front()) / static_cast<double>(values.size() - 1);
}

void unwrap_longitudes(SurfaceAxis& axis) {
  auto& centres = axis.centres;
  for (std::size_t index = 1; index < centres.size(); ++index)
    centres[index] -= 360 * std::round((centres[index] - centres[index - 1]) / 360);
  const auto gap = [&] {
    return (360 - std::abs(centres.back() - centres.front())) / std::abs(mean_step(centres));
  };
  while (centres.size() > 2 && gap() < tolerance) centres.pop_back();
  axis.coordinate.values.resize(centres.size());
  axis.is_closed = gap() < 1.5;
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

Surface::Surface(const std::string& file, Coordinate y, Coordinate x, std::array<double, 2> metres_per_unit)
    : is_sphere_(metres_per_unit[0] == 0), axes_{{{std::move(y)}, {std::move(x)}}} {
  for (int index = 0; index < 2; ++index) {
    SurfaceAxis& axis = axes_[index];
    const auto require = [&](bool holds, std::string_view cause) {
      if (!holds)
        throw InputError(fmt::format("{}: the coordinate {} {}", file, axis.coordinate.name, cause));
    };
    require((metres_per_unit[index] == 0) == is_sphere_, "is not in the same kind of unit as the other");
    require(axis.coordinate.values.size() > 1, "has fewer than two values");
    for (const double value : axis.coordinate.values) {
      require(std::isfinite(value), "has missing values");
      require(!is_sphere_ || index == 1 || std::abs(value) < 90.001, "goes beyond a pole");
      axis.centres.push_back(is_sphere_ ? value : value * metres_per_unit[index]);
    }
    if (is_sphere_ && index == 1) unwrap_longitudes(axis);
    const double step = mean_step(axis.centres);
    const auto turn =
        std::ranges::adjacent_find(axis.centres, [&](double a, double b) { return (b - a) * step <= 0; });
    require(turn == axis.centres.end(),
            fmt::format("does not run one way at index {}", turn - axis.centres.begin()));
    even_out(axis.centres);
    place_edges(axis);
  }
  if (is_sphere_) close_at_poles(axes_[0]);

  const double metres = is_sphere_ ? earth_radius_metres * radians : 1;
  const auto& rows = axes_[0].edges;
  for (std::size_t row = 0; row + 1 < rows.size(); ++row) {
    row_lengths_.push_back(metres * std::abs(rows[row + 1] - rows[row]));
    const double band = std::abs(std::sin(rows[row + 1] * radians) - std::sin(rows[row] * radians));
    row_heights_.push_back(is_sphere_ ? earth_radius_metres * band : row_lengths_.back());
  }
  for (const double edge : rows)
    edge_scales_.push_back(is_sphere_ ? std::sin((90 - std::abs(edge)) * radians) : 1);
  const auto& columns = axes_[1].edges;
  for (std::size_t column = 0; column + 1 < columns.size(); ++column)
    column_widths_.push_back(metres * std::abs(columns[column + 1] - columns[column]));
}

double Surface::largest_area() const {
  return std::ranges::max(row_heights_) * std::ranges::max(column_widths_);
}

std::vector<std::int64_t> Surface::match(int axis, const std::vector<double>& values) const {
  const SurfaceAxis& own = axes_[axis];
  const bool wraps = is_sphere_ && axis == 1;
  const auto ascending = [&](double value) { return value * own.direction(); };
  const double unit = is_sphere_ ? 1 : mean_step(own.centres) / mean_step(own.coordinate.values);
  std::vector<std::int64_t> places(own.centres.size(), -1);
  for (std::int64_t index = std::ssize(values) - 1; index >= 0; --index) {
    double value = values[index] * unit;
    if (wraps) value -= 360 * std::round((value - (own.edges.front() + own.edges.back()) / 2) / 360);
    const auto inner_edges = std::span(own.edges).subspan(1, own.centres.size() - 1);
    const auto cell =
        std::ranges::upper_bound(inner_edges, ascending(value), {}, ascending) - inner_edges.begin();
    if (!(std::abs(value - own.centres[cell]) <= tolerance * std::abs(own.edges[cell + 1] - own.edges[cell])))
      return {};
    places[cell] = index;
  }
  return std::ranges::min(places) < 0 ? std::vector<std::int64_t>() : places;
}

}  // namespace triga::advect
