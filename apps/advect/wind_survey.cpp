#include "apps/advect/wind_survey.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>

#include "apps/advect/tile_view.hpp"
#include "runtime/all_reduce.hpp"

namespace triga::advect {
namespace {

/// The substeps for a uniform wind with these |C| / G. Along an axis MPDATA is stable up to 1, but in any
/// other direction the cross terms amplify long waves sooner: along a diagonal from a sum of 0.59 in 2D, and
/// of 0.53 in 3D. The formula is fitted to the two passes' von Neumann limit, and errs on the safe side.
double substeps_for_stability(const std::array<double, 3>& speeds) {
  const auto [x, y, z] = speeds;
  const double sum = x + y + z;
  const double pairs = x * y + y * z + z * x;
  if (pairs <= 1e-6 * sum * sum) return sum;
  return 1.2 * sum + std::sqrt(z == 0 ? pairs : pairs + 0.8 * std::sqrt(x * y * z * sum));
}

/// The wind and G of a tile, by element.
template <class Real>
class TileWind {
 public:
  /// `views` are of the three axes' faces, and of G.
  TileWind(std::size_t axes, const GridTile& tile, const std::array<TileView<Real>, 4>& views)
      : axes_(axes), strides_(tile.layout.strides), faces_{views[0], views[1], views[2]}, g_(views[3]) {}

  [[nodiscard]] WindSurvey survey(std::int64_t at, const Index3& cell) const {
    std::array<double, 3> speeds{};
    double outflow = 0;
    for (std::size_t axis = 0; axis < axes_; ++axis) {
      speeds[axis] = std::max(std::abs(low(at, axis)), std::abs(high(at, axis)));
      outflow += std::max(high(at, axis), 0.0) - std::min(low(at, axis), 0.0);
    }
    const double speed = speeds[0] + speeds[1] + speeds[2];
    const double g = g_[at];
    if (g != 1) speeds = {speeds[0] / g, speeds[1] / g, speeds[2] / g};
    return {std::max(speed, outflow) / g, cell, substeps_for_stability(speeds), speed,
            std::abs(divergence(at))};
  }

  /// The substeps with which the second pass cannot take more out of a cell than it holds, whatever the
  /// tracer. With n of them, the antidiffusive Courant numbers of its faces add up to at most a / n + b /
  /// n^2. It may return 0 in place of `enough` or less, which must be at least every cell's Courant number.
  [[nodiscard]] double substeps_for_sign(std::int64_t at, double enough) const {
    double a = 0;
    for (std::size_t axis = 0; axis < axes_; ++axis) a += std::abs(low(at, axis)) + std::abs(high(at, axis));
    a /= g_[at];
    // b is at most 1.5 a times the largest Courant number.
    if (2.5 * a <= enough) return 0;
    double b = 0;
    for (std::size_t axis = 0; axis < axes_; ++axis)
      b += quadratic_term(at, axis) + quadratic_term(at + strides_[axis], axis);
    const double discriminant = a * a + 4 * b / g_[at];
    return discriminant > 0 ? (a + std::sqrt(discriminant)) / 2 : 0;
  }

 private:
  [[nodiscard]] double low(std::int64_t at, std::size_t axis) const { return faces_[axis][at]; }
  [[nodiscard]] double high(std::int64_t at, std::size_t axis) const {
    return low(at + strides_[axis], axis);
  }

  [[nodiscard]] double divergence(std::int64_t at) const {
    double sum = 0;
    for (std::size_t axis = 0; axis < axes_; ++axis) sum += high(at, axis) - low(at, axis);
    return sum;
  }

  /// The share in b of the face below a cell: the terms of `antidiffusive` where the slopes are steepest.
  [[nodiscard]] double quadratic_term(std::int64_t at, std::size_t axis) const {
    const std::int64_t before = at - strides_[axis];
    double others = std::abs(divergence(before) + divergence(at)) / 4;
    for (std::size_t across = 0; across < axes_; ++across) {
      if (across == axis) continue;
      others += std::abs(low(at, across) + high(at, across) + low(before, across) + high(before, across)) / 8;
    }
    const double own = std::abs(low(at, axis));
    return 2 * own * (others - own) / (g_[before] + g_[at]);
  }

  std::size_t axes_;
  Index3 strides_;
  std::array<TileView<Real>, 3> faces_;
  TileView<Real> g_;
};

/// Collective. `add(survey, wind, element, cell)` adds a cell to the survey of its tile.
template <class Real, class Add>
WindSurvey survey_cells(const std::vector<GridField<Real>>& courant, const GridField<Real>* g_factor,
                        Add add) {
  std::array<const GridField<Real>*, 4> fields{nullptr, nullptr, nullptr, g_factor};
  for (std::size_t axis = 0; axis < courant.size(); ++axis) fields.at(axis) = &courant[axis];
  WindSurvey all;
  std::mutex mutex;
  visit_tiles(fields, [&](const GridTile& tile, const auto& views) {
    const TileWind<Real> wind(courant.size(), tile, views);
    WindSurvey own;
    for_each_row(tile.cells, [&](Index3 cell, int along, std::int64_t length) {
      for (std::int64_t at = tile.layout(cell); length-- > 0; at += tile.stride(along), ++cell[along])
        add(own, wind, at, cell);
    });
    const std::scoped_lock lock(mutex);
    all.add(own);
  });
  return all_reduce(courant[0].grid().runtime().ranks(), all,
                    [](WindSurvey earlier, const WindSurvey& later) {
                      earlier.add(later);
                      return earlier;
                    });
}

}  // namespace

void WindSurvey::add(const WindSurvey& other) {
  if (other.courant > courant || (other.courant == courant && other.cell < cell)) {
    courant = other.courant;
    cell = other.cell;
  }
  substeps = std::max(substeps, other.substeps);
  speed = std::max(speed, other.speed);
  divergence = std::max(divergence, other.divergence);
}

template <class Real>
WindSurvey survey_wind(const std::vector<GridField<Real>>& courant, const GridField<Real>* g_factor,
                       bool corrects) {
  WindSurvey all = survey_cells(courant, g_factor,
                                [](WindSurvey& own, const TileWind<Real>& wind, std::int64_t at,
                                   const Index3& cell) { own.add(wind.survey(at, cell)); });
  all.substeps = corrects ? std::max(all.substeps, all.courant) : all.courant;
  const double enough = std::max(1.0, all.substeps);
  // Without G or divergence, a Courant number of 0.5 keeps the sign (Smolarkiewicz 1984).
  if (!corrects || (g_factor == nullptr && !all.diverges() && all.courant <= enough / 2)) return all;

  all.add(
      survey_cells(courant, g_factor,
                   [=](WindSurvey& own, const TileWind<Real>& wind, std::int64_t at, const Index3& /*cell*/) {
                     own.substeps = std::max(own.substeps, wind.substeps_for_sign(at, enough));
                   }));
  return all;
}

template WindSurvey survey_wind(const std::vector<GridField<double>>&, const GridField<double>*, bool);
template WindSurvey survey_wind(const std::vector<GridField<float>>&, const GridField<float>*, bool);

}  // namespace triga::advect
