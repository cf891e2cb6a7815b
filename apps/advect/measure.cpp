#include "apps/advect/measure.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "runtime/exact_sum.hpp"

namespace triga::advect {
namespace {

/// A tile of a field that may be absent.
template <class Real>
class TileView {
 public:
  TileView(const GridField<Real>* field, std::size_t tile) {
    if (field != nullptr) values_ = view_.emplace(read((*field)[tile])).span().data();
  }

  double operator[](std::int64_t element) const { return values_ != nullptr ? values_[element] : 1; }

 private:
  std::optional<HostView<Real, Access::read>> view_;
  const Real* values_ = nullptr;
};

bool is_lower(const Peak& a, const Peak& b) {
  return a.courant != b.courant ? a.courant < b.courant : a.cell > b.cell;
}

}  // namespace

template <class Real>
Totals measure(const GridField<Real>& tracer, const GridField<Real>* g_factor) {
  const auto& tiles = tracer.grid().tiles();
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  std::array<ExactSum, 2> by_sign;
  for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
    const TileView psi(&tracer, tile);
    const TileView g(g_factor, tile);
    for_each_row(tiles[tile].cells, [&](Index3 first, int axis, std::int64_t length) {
      const std::int64_t stride = tiles[tile].stride(axis);
      for (std::int64_t at = tiles[tile].layout(first); length-- > 0; at += stride) {
        least = std::min(least, psi[at]);
        most = std::max(most, psi[at]);
        by_sign[psi[at] < 0 ? 1 : 0].add(g[at] * psi[at]);
      }
    });
  }
  Ranks& ranks = tracer.grid().runtime().ranks();
  const double positive = by_sign[0].total(ranks);
  const double negative = by_sign[1].total(ranks);
  // Adding zero gives a zero one sign, whichever came first.
  return {std::ranges::min(ranks.from_each(least)) + 0.0, std::ranges::max(ranks.from_each(most)) + 0.0,
          positive + negative, positive - negative};
}

template <class Real>
Peak find_peak(const std::vector<GridField<Real>>& courant, const GridField<Real>* g_factor) {
  const TiledGrid& grid = courant[0].grid();
  Peak peak;
  for (std::size_t index = 0; index < grid.tiles().size(); ++index) {
    const GridTile& tile = grid.tiles()[index];
    const auto wind = [&](std::size_t axis) {
      return TileView(axis < courant.size() ? &courant[axis] : nullptr, index);
    };
    const std::array winds{wind(0), wind(1), wind(2)};
    const TileView g(g_factor, index);
    for_each_row(tile.cells, [&](Index3 cell, int along, std::int64_t length) {
      for (std::int64_t at = tile.layout(cell); length-- > 0; at += tile.stride(along), ++cell[along]) {
        double speeds = 0;
        double outflow = 0;
        for (std::size_t axis = 0; axis < courant.size(); ++axis) {
          const double low = winds[axis][at];
          const double high = winds[axis][at + tile.layout.strides[axis]];
          speeds += std::max(std::abs(low), std::abs(high));
          outflow += (std::abs(high) + high + (std::abs(low) - low)) / 2;
        }
        const double here = std::max(speeds, outflow) / g[at];
        if (here >= peak.courant) peak = std::max(peak, Peak{here, cell}, is_lower);
      }
    });
  }
  return std::ranges::max(grid.runtime().ranks().from_each(peak), is_lower);
}

template Totals measure(const GridField<double>&, const GridField<double>*);
template Totals measure(const GridField<float>&, const GridField<float>*);
template Peak find_peak(const std::vector<GridField<double>>&, const GridField<double>*);
template Peak find_peak(const std::vector<GridField<float>>&, const GridField<float>*);

}  // namespace triga::advect
