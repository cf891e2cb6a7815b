#include "apps/advect/measure.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <mutex>

#include "apps/advect/tile_view.hpp"
#include "runtime/all_reduce.hpp"
#include "runtime/exact_sum.hpp"

namespace triga::advect {
namespace {

struct Tally {
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
  std::array<ExactSum, 2> by_sign;

  void add(const Tally& other) {
    least = std::min(least, other.least);
    most = std::max(most, other.most);
    for (const int sign : {0, 1}) by_sign[sign].add(other.by_sign[sign]);
  }
};

}  // namespace

template <class Real>
Totals measure(const GridField<Real>& tracer, const GridField<Real>* g_factor, const GridField<Real>* land) {
  Tally all;
  std::mutex mutex;
  visit_tiles(std::array{&tracer, g_factor, land}, [&](const GridTile& tile, const auto& views) {
    const TileView<Real> psi = views[0];
    const TileView<Real> g = views[1];
    const TileView<Real> is_land = views[2];
    Tally own;
    for_each_row(tile.cells, [&](Index3 first, int axis, std::int64_t length) {
      const std::int64_t stride = tile.stride(axis);
      for (std::int64_t at = tile.layout(first); length-- > 0; at += stride) {
        own.by_sign[psi[at] < 0 ? 1 : 0].add(g[at] * psi[at]);
        if (land != nullptr && is_land[at] != 0) continue;
        own.least = std::min(own.least, psi[at]);
        own.most = std::max(own.most, psi[at]);
      }
    });
    const std::scoped_lock lock(mutex);
    all.add(own);
  });
  Ranks& ranks = tracer.grid().runtime().ranks();
  const double positive = all.by_sign[0].total(ranks);
  const double negative = all.by_sign[1].total(ranks);
  // Adding zero gives a zero one sign, whichever came first.
  return {min_over(ranks, all.least) + 0.0, max_over(ranks, all.most) + 0.0, positive + negative,
          positive - negative};
}

template Totals measure(const GridField<double>&, const GridField<double>*, const GridField<double>*);
template Totals measure(const GridField<float>&, const GridField<float>*, const GridField<float>*);

}  // namespace triga::advect
