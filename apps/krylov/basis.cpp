#include "apps/krylov/basis.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "codelets/dense/basis.hpp"
#include "codelets/dense/vector.hpp"
#include "runtime/all_reduce.hpp"
#include "runtime/vectors/join.hpp"

namespace triga::krylov {
namespace {

constexpr int panel_width = 16;

std::int32_t size_of(const Buffer<double>& tile) {
  return static_cast<std::int32_t>(tile.size());
}

/// Collective. Adds every rank's `sums` in `places`.
void add_over_ranks(Ranks& ranks, const Buffer<double>& sums, IndexRange places) {
  if (ranks.count() == 1) return;
  std::vector<double> mine(places.size());
  std::copy_n(HostView(read(sums)).begin() + places.begin, mine.size(), mine.begin());
  const std::vector<double> all = all_reduce_each(ranks, std::move(mine), std::plus{});
  std::ranges::copy(all, HostView(update(sums)).begin() + places.begin);
}

}  // namespace

void Basis::append(const Vector& x) {
  Runtime& runtime = algebra_.runtime();
  const int column = size_++ % panel_width;
  if (column == 0) {
    std::vector<Buffer<double>> tiles;
    for (const auto& tile : x.tiles()) tiles.push_back(runtime.allocate<double>(panel_width * tile.size()));
    algebra_.zero(panels_.emplace_back(std::move(tiles)));
  }
  for (std::size_t i = 0; i < x.tile_count(); ++i) {
    runtime.submit(dense::basis_store.over(x[i].size()), update(panels_.back()[i]), size_of(x[i]), column,
                   read(x[i]));
  }
}

void Basis::project(const Buffer<double>& sums, IndexRange places, std::span<const Vector> panels,
                    const Vector& x) const {
  Runtime& runtime = algebra_.runtime();
  auto first = static_cast<int>(places.begin);
  for (const Vector& panel : panels) {
    const int columns = std::min(panel_width, static_cast<int>(places.end) - first);
    std::vector<Buffer<double>> partials;
    for (std::size_t i = 0; i < x.tile_count(); ++i) {
      partials.push_back(runtime.allocate<double>(divide_up(x[i].size(), block_size) * columns));
      runtime.submit(dense::basis_project, write(partials.back()), read(panel[i]), size_of(x[i]), columns,
                     read(x[i]), block_size);
    }
    const Buffer<double> all = joined(runtime, partials);
    runtime.submit(dense::basis_total.over(columns), update(sums), first, read(all), size_of(all) / columns,
                   columns);
    first += columns;
  }
  add_over_ranks(runtime.ranks(), sums, places);
}

// Classical Gram-Schmidt needs one exchange between ranks, and done twice it is accurate.
Basis::Parts Basis::orthogonalise(const Vector& x) const {
  Runtime& runtime = algebra_.runtime();
  const int square = 2 * size_;
  const Buffer<double> sums = runtime.allocate<double>(square + 1);
  runtime.submit(dense::vector_fill, write(sums), 0.0);
  for (const int first : {0, size_}) {
    project(sums, {first, first + size_}, panels_, x);
    expand(x, -1, sums, {first, first + size_});
  }
  project(sums, {square, square + 1}, {&x, 1}, x);
  const HostView found(read(sums));
  Parts parts{std::vector<double>(size_), std::sqrt(found[square])};
  for (int column = 0; column < size_; ++column) parts.along[column] = found[column] + found[size_ + column];
  return parts;
}

void Basis::expand(const Vector& y, std::span<const double> weights) const {
  expand(y, 1, algebra_.runtime().upload(weights), {0, std::ssize(weights)});
}

void Basis::expand(const Vector& y, double sign, const Buffer<double>& weights, IndexRange places) const {
  const auto count = static_cast<int>(places.size());
  for (int first = 0; first < count; first += panel_width) {
    for (std::size_t i = 0; i < y.tile_count(); ++i) {
      algebra_.runtime().submit(dense::basis_expand, update(y[i]), read(panels_[first / panel_width][i]),
                                size_of(y[i]), std::min(panel_width, count - first), sign, read(weights),
                                static_cast<int>(places.begin) + first);
    }
  }
}

}  // namespace triga::krylov
