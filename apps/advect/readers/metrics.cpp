#include "apps/advect/readers/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace triga::advect {
namespace {

Point between(const Point& a, const Point& b, double share) {
  return {std::lerp(a[0], b[0], share), std::lerp(a[1], b[1], share), std::lerp(a[2], b[2], share)};
}

/// The first of the two centres that give an edge, and the share of the way to the second at which it lies.
std::pair<std::int64_t, double> centres_about(const SurfaceAxis& axis, std::int64_t edge) {
  const std::int64_t first = std::clamp<std::int64_t>(edge - 1, 0, axis.size() - 2);
  return {first, (axis.edges[edge] - axis.centres[first]) / (axis.centres[first + 1] - axis.centres[first])};
}

}  // namespace

RectilinearMetrics::RectilinearMetrics(const SurfaceAxes& axes, const Ellipsoid& earth) {
  const bool is_plane = axes[0].kind == SurfaceAxis::Kind::length;
  const auto& rows = axes[0].edges;
  for (std::size_t row = 0; row + 1 < rows.size(); ++row) {
    const auto [from, to] = std::pair(rows[row], rows[row + 1]);
    const double metres = is_plane ? 1 : earth.meridian_radius((from + to) / 2) * radians_per_degree;
    row_lengths_.push_back(metres * std::abs(to - from));
    row_heights_.push_back(is_plane ? row_lengths_.back()
                                    : earth.semi_major * std::abs(earth.relative_zone_area(to) -
                                                                  earth.relative_zone_area(from)));
  }
  for (const double edge : rows) {
    edge_scales_.push_back(is_plane ? 1
                                    : std::sin((90 - std::abs(edge)) * radians_per_degree) *
                                          earth.relative_normal_radius(edge));
  }
  const double metres = is_plane ? 1 : earth.semi_major * radians_per_degree;
  const auto& columns = axes[1].edges;
  for (std::size_t column = 0; column + 1 < columns.size(); ++column)
    column_widths_.push_back(metres * std::abs(columns[column + 1] - columns[column]));
}

double RectilinearMetrics::largest_area() const {
  return std::ranges::max(row_heights_) * std::ranges::max(column_widths_);
}

CurvilinearMetrics::CurvilinearMetrics(const SurfaceAxes& axes, const Ellipsoid& earth,
                                       const std::function<Place(double, double)>& locate)
    : shape_{axes[0].size(), axes[1].size(), 1} {
  centres_.reserve(axes[0].centres.size() * axes[1].centres.size());
  for (const double y : axes[0].centres) {
    for (const double x : axes[1].centres) centres_.push_back(locate(y, x));
  }
  corners_.reserve(axes[0].edges.size() * axes[1].edges.size());
  for (const double y : axes[0].edges) {
    for (const double x : axes[1].edges) corners_.push_back(earth.point_at(locate(y, x)));
  }
  find_directions(axes);
}

CurvilinearMetrics::CurvilinearMetrics(const SurfaceAxes& axes, const Ellipsoid& earth,
                                       std::vector<Place> centres)
    : shape_{axes[0].size(), axes[1].size(), 1}, centres_(std::move(centres)) {
  std::vector<Point> points(centres_.size());
  std::ranges::transform(centres_, points.begin(), [&](Place centre) { return earth.point_at(centre); });
  for_each_cell(Box::of({shape_[0] + 1, shape_[1] + 1, 1}), [&](Index3 at) {
    const auto [row, up] = centres_about(axes[0], at[0]);
    const auto [column, right] = centres_about(axes[1], at[1]);
    const Point* const lower = &points[row * shape_[1] + column];
    const Point* const upper = lower + shape_[1];
    corners_.push_back(between(between(lower[0], lower[1], right), between(upper[0], upper[1], right), up));
  });
  find_directions(axes);
}

void CurvilinearMetrics::find_directions(const SurfaceAxes& axes) {
  directions_.reserve(centres_.size());
  for_each_cell(Box::of(shape_), [&](Index3 cell) {
    const double latitude = place(cell).latitude * radians_per_degree;
    const double longitude = place(cell).longitude * radians_per_degree;
    const Point east{-std::sin(longitude), std::cos(longitude), 0};
    const Point north{-std::sin(latitude) * east[1], std::sin(latitude) * east[0], std::cos(latitude)};
    const auto middle_of_face = [&](int axis, int side) {
      const std::int64_t row = cell[0] + (axis == 0 ? side : 0);
      const std::int64_t column = cell[1] + (axis == 1 ? side : 0);
      return between(corner(row, column), corner(row + axis, column + 1 - axis), 0.5);
    };
    auto& directions = directions_.emplace_back();
    for (int axis = 0; axis < 2; ++axis) {
      const Point across = middle_of_face(axis, 1) - middle_of_face(axis, 0);
      const double width = std::hypot(dot(across, north), dot(across, east)) * axes[axis].direction();
      directions[axis] = {dot(across, north) / width, dot(across, east) / width};
    }
  });
}

double CurvilinearMetrics::area(Index3 cell) const {
  const auto [row, column, level] = cell;
  return length(cross(corner(row + 1, column + 1) - corner(row, column),
                      corner(row + 1, column) - corner(row, column + 1))) /
         2;
}

double CurvilinearMetrics::largest_area() const {
  double largest = 0;
  for_each_cell(Box::of(shape_), [&](Index3 cell) { largest = std::fmax(largest, area(cell)); });
  return largest;
}

double CurvilinearMetrics::face_length(int axis, Index3 cell) const {
  return length(corner(cell[0] + axis, cell[1] + 1 - axis) - corner(cell[0], cell[1]));
}

bool CurvilinearMetrics::is_closed() const {
  for (std::int64_t row = 0; row < shape_[0]; ++row) {
    const double gap = length(corner(row, 0) - corner(row, shape_[1]));
    // A metre allows for an edge on a pole, where the faces have no length.
    if (!(gap < 1 + SurfaceAxis::tolerance * face_length(0, {row, 0, 0}))) return false;
  }
  return face_length(0, {shape_[0] / 2, 0, 0}) > 1;
}

}  // namespace triga::advect
