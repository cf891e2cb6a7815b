#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "apps/solve/poisson/mesh.hpp"
#include "runtime/engine/memory_limit.hpp"
#include "runtime/error.hpp"

namespace triga::solve::poisson {
namespace {

class BoxBuilder {
 public:
  BoxBuilder(Index cells_per_edge, int dimension)
      : edge_(cells_per_edge), dimension_(dimension), strides_{1, edge_ + 1, (edge_ + 1) * (edge_ + 1)} {
    for (int side = 0; side < 2 * dimension; ++side) {
      mesh_.groups.push_back(
          {dimension - 1, side + 1, fmt::format("{}{}", "xyz"[side / 2], side % 2 == 0 ? "min" : "max")});
    }
  }

  Mesh build() && {
    const Index nodes = strides_.at(dimension_ - 1) * (edge_ + 1);
    for (Index node = 0; node < nodes; ++node) {
      const std::array place{place_of(node, 0), place_of(node, 1), place_of(node, 2)};
      mesh_.node_tags.push_back(node + 1);
      for (const Index step : place) mesh_.points.push_back(static_cast<double>(step) / edge_);
      if (std::ranges::max(place) < edge_) add_cube(node, place);
    }
    mesh_.name = fmt::format("box {}", edge_);
    mesh_.boundary = mesh_.elements.at(dimension_ - 1);
    mesh_.cells_around = find_cells_around(mesh_);
    return std::move(mesh_);
  }

 private:
  [[nodiscard]] Index place_of(Index node, int axis) const { return node / strides_.at(axis) % (edge_ + 1); }

  /// Kuhn's cut: a cell for each path along the axes, from the corner `origin` to the opposite one.
  void add_cube(Index origin, const std::array<Index, 3>& place) {
    std::vector<Index>& cells = mesh_.elements.at(dimension_);
    std::array axes{0, 1, 2};
    do {
      std::array<Index, 4> path{origin};
      for (int step = 0; step < dimension_; ++step)
        path.at(step + 1) = path.at(step) + strides_.at(axes.at(step));
      const int first = axes[0];
      const int last = axes.at(dimension_ - 1);
      if (place.at(last) == 0) add_face(2 * last, std::span(path).first(dimension_));
      if (place.at(first) == edge_ - 1) add_face(2 * first + 1, std::span(path).subspan(1, dimension_));
      // Viewers expect every cell to have a positive volume.
      const bool is_mirrored = dimension_ == 2 ? axes[0] == 1 : axes[1] != (axes[0] + 1) % 3;
      if (is_mirrored) std::swap(path[0], path[1]);
      cells.insert(cells.end(), path.begin(), path.begin() + dimension_ + 1);
    } while (std::next_permutation(axes.begin(), axes.begin() + dimension_));
  }

  void add_face(int side, std::span<const Index> nodes) {
    std::vector<Index>& faces = mesh_.elements.at(dimension_ - 1);
    mesh_.groups[side].elements.push_back(static_cast<Index>(faces.size() / nodes.size()));
    faces.insert(faces.end(), nodes.begin(), nodes.end());
  }

  Index edge_;
  int dimension_;
  std::array<Index, 3> strides_;
  Mesh mesh_;
};

}  // namespace

Mesh make_box(std::int64_t cells_per_edge, int dimension, const Runtime* runtime) {
  if (cells_per_edge < 1) throw InputError("a box needs at least 1 cell per edge");
  if (dimension != 2 && dimension != 3) throw InputError("a box has 2 or 3 dimensions");
  const double corners = std::pow(static_cast<double>(cells_per_edge), dimension) * (dimension == 2 ? 6 : 24);
  if (corners > std::numeric_limits<Index>::max()) {
    throw InputError(
        fmt::format("box {}: the cells would have 2^31 corners or more, which is too many", cells_per_edge));
  }
  constexpr int bytes_per_corner = 40;
  require_memory(corners * bytes_per_corner, fmt::format("box {}: the mesh and its matrix", cells_per_edge),
                 runtime);
  return BoxBuilder(static_cast<Index>(cells_per_edge), dimension).build();
}

}  // namespace triga::solve::poisson
