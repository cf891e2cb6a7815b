#include "runtime/reduction.hpp"

#include <cmath>
#include <functional>

#include "runtime/fetch.hpp"
#include "runtime/support/numbers.hpp"

namespace triga {
namespace {

template <class Combine>
double fold(const std::vector<double>& values, std::size_t width, int column, double result,
            Combine combine) {
  for (auto index = static_cast<std::size_t>(column); index < values.size(); index += width) {
    result = combine(result, values[index]);
  }
  return result;
}

}  // namespace

double Partials::sum(int column) const {
  return fold(values_, width_, column, 0.0, std::plus{});
}

double Partials::min(int column) const {
  return fold(values_, width_, column, infinity,
              [](double least, double next) { return next < least || std::isnan(next) ? next : least; });
}

double Partials::max(int column) const {
  return fold(values_, width_, column, -infinity,
              [](double most, double next) { return next > most || std::isnan(next) ? next : most; });
}

Reduction::Reduction(Runtime& runtime, const Tiling& tiling, int width)
    : Reduction(runtime, tiling, width, tiling.block_size()) {}

Reduction::Reduction(Runtime& runtime, const Tiling& tiling, int width, std::int64_t block_size)
    : ranks_(&runtime.ranks()), width_(width) {
  std::vector<Buffer<double>> tiles;
  for (const IndexRange tile : tiling.tiles()) {
    tiles.push_back(runtime.allocate<double>(divide_up(tile.size(), block_size) * width));
  }
  partials_ = TiledVector(std::move(tiles));
}

Partials Reduction::collect() const {
  for (std::size_t tile = 0; tile < partials_.tile_count(); ++tile) fetch_to_host(partials_[tile]);
  return {ranks_->all_gather<double>(partials_.to_host()), width_};
}

}  // namespace triga
