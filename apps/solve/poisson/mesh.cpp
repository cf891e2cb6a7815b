#include "apps/solve/poisson/mesh.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "codelets/solve/assembly.hpp"

namespace triga::solve::poisson {

Point Mesh::centre(std::span<const Index> nodes) const {
  Point sum{};
  for (const Index node : nodes) std::ranges::transform(sum, point(node), sum.begin(), std::plus{});
  for (double& coordinate : sum) coordinate /= static_cast<double>(nodes.size());
  return sum;
}

double Mesh::measure(std::span<const Index> nodes) const {
  std::array<double, 12> sides{};
  if (nodes.size() == 4) return tetrahedron_sides({points.data()}, nodes.data(), sides.data());
  if (nodes.size() == 3) return triangle_sides({points.data()}, nodes.data(), sides.data());
  edge_between({points.data()}, nodes[0], nodes[1], sides.data());
  return std::sqrt(inner(sides.data(), sides.data()));
}

bool Mesh::is_flat_along(int axis) const {
  Point reach{};
  for (std::size_t index = 0; index < points.size(); ++index) {
    reach.at(index % 3) = std::max(reach.at(index % 3), std::abs(points[index] - points[index % 3]));
  }
  return reach.at(axis) <= 1e-10 * std::ranges::max(reach);
}

Lists<Index> find_cells_around(const Mesh& mesh) {
  // A cell counts once for a master, however many of its images it has.
  std::vector<Index> masters;
  for (Index cell = 0; !mesh.masters.empty() && cell < mesh.cell_count(); ++cell) {
    const auto first = std::ssize(masters);
    for (const Index node : mesh.cell(cell)) {
      const bool is_new =
          std::find(masters.begin() + first, masters.end(), mesh.master(node)) == masters.end();
      masters.push_back(is_new ? mesh.master(node) : -1);
    }
  }
  Lists<Index> around = members_of_groups(masters.empty() ? mesh.cells() : masters, mesh.node_count());
  const int corners = mesh.corners();
  for (Index& corner : around.items) corner /= corners;
  return around;
}

std::string format_point(const Point& point) {
  return fmt::format("({:g}, {:g}, {:g})", point[0], point[1], point[2]);
}

}  // namespace triga::solve::poisson
