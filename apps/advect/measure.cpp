#include "apps/advect/measure.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "apps/advect/tile_view.hpp"
#include "runtime/exact_sum.hpp"

namespace triga::advect {

template <class Real>
Totals measure(const GridField<Real>& tracer, const GridField<Real>* g_factor, const GridField<Real>* land) {
  const auto& tiles = tracer.grid().tiles();
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  std::array<ExactSum, 2> by_sign;
  for (std::size_t tile = 0; tile < tiles.size(); ++tile) {
    const TileView psi(&tracer, tile);
    const TileView g(g_factor, tile);
    const TileView is_land(land, tile);
    for_each_row(tiles[tile].cells, [&](Index3 first, int axis, std::int64_t length) {
      const std::int64_t stride = tiles[tile].stride(axis);
      for (std::int64_t at = tiles[tile].layout(first); length-- > 0; at += stride) {
        by_sign[psi[at] < 0 ? 1 : 0].add(g[at] * psi[at]);
        if (land != nullptr && is_land[at] != 0) continue;
        least = std::min(least, psi[at]);
        most = std::max(most, psi[at]);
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

template Totals measure(const GridField<double>&, const GridField<double>*, const GridField<double>*);
template Totals measure(const GridField<float>&, const GridField<float>*, const GridField<float>*);

}  // namespace triga::advect
