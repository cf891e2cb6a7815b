#include "apps/krylov/basis.hpp"

#include <algorithm>

#include "codelets/dense/basis.hpp"

namespace triga::krylov {
namespace {

constexpr int panel_width = 16;
constexpr int block_size = 2048;

std::int32_t size_of(const Buffer<double>& tile) {
  return static_cast<std::int32_t>(tile.size());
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

std::vector<double> Basis::project(const Vector& x) const {
  Runtime& runtime = algebra_.runtime();
  struct Part {
    int first;
    int columns;
    Buffer<double> partials;
  };
  std::vector<Part> parts;
  for (int first = 0; first < size_; first += panel_width) {
    const int columns = std::min(panel_width, size_ - first);
    for (std::size_t i = 0; i < x.tile_count(); ++i) {
      const std::int64_t blocks = divide_up(x[i].size(), block_size);
      parts.push_back({first, columns, runtime.allocate<double>(blocks * columns)});
      runtime.submit(dense::basis_project, write(parts.back().partials),
                     read(panels_[first / panel_width][i]), size_of(x[i]), columns, read(x[i]), block_size);
    }
  }
  std::vector<double> mine(size_);
  for (const Part& part : parts) {
    const HostView partials(read(part.partials));
    for (int item = 0; item < part.partials.size(); ++item)
      mine[part.first + item % part.columns] += partials[item];
  }
  const std::vector<double> all = runtime.ranks().all_gather<double>(mine);
  std::vector<double> dots(size_);
  for (std::size_t index = 0; index < all.size(); ++index) dots[index % size_] += all[index];
  return dots;
}

void Basis::expand(const Vector& y, std::span<const double> weights) const {
  Runtime& runtime = algebra_.runtime();
  const auto count = static_cast<int>(weights.size());
  const Buffer<double> uploaded = runtime.upload(weights);
  for (int first = 0; first < count; first += panel_width) {
    for (std::size_t i = 0; i < y.tile_count(); ++i) {
      runtime.submit(dense::basis_expand, update(y[i]), read(panels_[first / panel_width][i]), size_of(y[i]),
                     std::min(panel_width, count - first), read(uploaded), first);
    }
  }
}

}  // namespace triga::krylov
