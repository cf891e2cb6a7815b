#include "apps/advect/readers/real_winds.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace triga::advect {
namespace {

/// The sine of the angle from `a` to `b`, clockwise.
double cross(const Direction& a, const Direction& b) {
  return a[0] * b[1] - a[1] * b[0];
}

/// In degrees: how far y and x stray from north and east.
double largest_turn(const Surface& surface) {
  double cosine = 1;
  for_each_cell(Box::of(surface.shape()), [&](Index3 cell) {
    const auto& directions = surface.curvilinear()->directions(cell);
    cosine = std::fmin(cosine, std::fmin(directions[0][0], directions[1][1]));
  });
  return std::acos(std::max(cosine, -1.0)) / radians_per_degree;
}

WindAxes choose_axes(const std::array<WindMap, 2>& maps, const Surface& surface, double turn,
                     const ReadOptions& options) {
  constexpr double negligible_turn = 1;
  if (options.wind_axes) return *options.wind_axes;
  const auto [of_v, of_u] =
      std::pair(axes_of(maps[0].variable->stored()), axes_of(maps[1].variable->stored()));
  const bool disagree = of_u && of_v && of_u != of_v;
  if (!disagree && (of_u || of_v)) return of_u ? *of_u : *of_v;
  // A model with a rotated pole has its own east and north, and writes its winds along those.
  if (turn < negligible_turn || (!disagree && surface.is_in_degrees())) return WindAxes::grid;
  maps[1].variable->fail(
      fmt::format("{}, and the grid is turned by up to {:.0f} degrees. Give --wind-axes earth if the winds "
                  "are eastward and "
                  "northward, or --wind-axes grid if they are along x and y",
                  disagree ? "does not point along the same axes as the other component"
                           : "has no standard_name to say what it points along",
                  turn));
}

/// One record's wind through the faces across one axis.
class NormalWind {
 public:
  NormalWind(const WindRecords::Record& record, int axis, WindAxes axes,
             std::shared_ptr<const Surface> surface, Land land)
      : own_(record.maps[axis]),
        other_(record.maps[1 - axis]),
        axis_(axis),
        is_turned_(surface->curvilinear() != nullptr && axes == WindAxes::earth),
        needs_other_(is_turned_ || record.has_missing_values),
        surface_(std::move(surface)),
        land_(std::move(land)) {}

  /// At the cells' centres, in the unit of its own component; NaN where nothing may blow.
  [[nodiscard]] std::vector<double> rows(IndexRange rows) const {
    std::vector<double> speeds = own_.variable->rows(own_.record, rows);
    const std::vector<double> others =
        needs_other_ ? other_.variable->rows(other_.record, rows) : std::vector<double>();
    for (std::size_t cell = 0; cell < others.size(); ++cell) {
      if (std::isnan(others[cell])) speeds[cell] = others[cell];
    }
    land_.mask(rows, speeds);
    if (surface_->curvilinear() == nullptr) return speeds;
    std::size_t next = 0;
    for_each_cell(Box{{rows, {0, (*surface_)[1].size()}, {0, 1}}}, [&](Index3 cell) {
      const auto& directions = surface_->curvilinear()->directions(cell);
      const Direction& face = directions[1 - axis_];
      const double sine = cross(directions[axis_], face);
      Direction wind{};
      wind[axis_] = speeds[next];
      if (is_turned_) wind[1 - axis_] = others[next] * other_.unit / own_.unit;
      speeds[next++] = is_turned_ ? cross(wind, face) * std::copysign(1, sine) : wind[axis_] * std::abs(sine);
    });
    return speeds;
  }

 private:
  WindMap own_;
  WindMap other_;
  int axis_;
  bool is_turned_;
  bool needs_other_;
  std::shared_ptr<const Surface> surface_;
  Land land_;
};

/// A face has the mean wind of its two cells. Nothing blows through one beside a masked cell.
Array courant_numbers(const Problem& problem, const WindMap& map, const NormalWind& wind, int axis) {
  const Index3 shape = problem.shape;
  const bool wraps = problem.boundaries[axis] == Boundary::periodic;
  const std::shared_ptr<const Surface> surface = problem.surface;
  const double scale = map.unit * (*surface)[axis].direction() * *problem.step_seconds / *problem.unit_area;
  const auto read = [=, polar_rows = problem.polar_rows](const Box& slab, std::span<double> values) {
    const IndexRange rows{std::max<std::int64_t>(slab[0].begin - 1, 0), std::min(slab[0].end, shape[0])};
    const std::vector<double> near = wind.rows(rows);
    std::array<std::vector<double>, 2> end_rows;
    if (wraps && axis == 0) end_rows = {wind.rows({0, 1}), wind.rows({shape[0] - 1, shape[0]})};
    const auto speed = [&](Index3 cell) {
      cell[axis] = wraps ? (cell[axis] + shape[axis]) % shape[axis]
                         : std::clamp<std::int64_t>(cell[axis], 0, shape[axis] - 1);
      if (!rows.contains(cell[0])) return end_rows[cell[0] == 0 ? 0 : 1][cell[1]];
      return near[(cell[0] - rows.begin) * shape[1] + cell[1]];
    };
    auto next = values.begin();
    for_each_cell(slab, [&](Index3 face) {
      Index3 before = face;
      --before[axis];
      const double mean = (speed(before) + speed(face)) / 2;
      const bool is_within_cap = axis == 1 && std::ranges::find(polar_rows, face[0]) != polar_rows.end();
      if (wraps && face[axis] == shape[axis]) face[axis] = 0;
      *next++ =
          std::isnan(mean) || is_within_cap ? 0 : mean * surface->metrics().face_length(axis, face) * scale;
    });
  };
  return {map.variable->name(), read};
}

}  // namespace

void add_winds(Problem& problem, const WindRecords& winds, const Land& land, const ReadOptions& options) {
  const Surface& surface = *problem.surface;
  const double turn = surface.curvilinear() != nullptr ? largest_turn(surface) : 0;
  for (const WindRecords::Record& record : winds.records) {
    const WindAxes axes = choose_axes(record.maps, surface, turn, options);
    WindRecord& added = problem.winds.emplace_back(WindRecord{record.time});
    for (int axis = 0; axis < 2; ++axis)
      added.courant.push_back(
          courant_numbers(problem, record.maps[axis], {record, axis, axes, problem.surface, land}, axis));
  }
}

}  // namespace triga::advect
